#include "launch.h"

int launchFromCxx(const void *Kernel) { return launchAndWait(Kernel, 0); }
