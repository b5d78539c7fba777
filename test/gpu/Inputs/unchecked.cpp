#include "launch.h"

int launchUnchecked(const void *Kernel) { return launchAndWait(Kernel, 0); }
int resetUnchecked() { return cudaDeviceReset(); }
