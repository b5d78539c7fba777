// Launches from C++, with no CUDA header, so that any compiler builds it.

#ifndef FPSENTRY_TEST_GPU_LAUNCH_H
#define FPSENTRY_TEST_GPU_LAUNCH_H

#include <stddef.h>

struct Shape {
  unsigned X, Y, Z;
};

extern "C" {
int cudaLaunchKernel(const void *, Shape, Shape, void **, size_t, void *);
int cudaDeviceSynchronize();
int cudaDeviceReset();
}

/// The kernel takes one float. Returns what waiting for it gives.
static inline int launchAndWait(const void *Kernel, float X) {
  void *Arguments[] = {&X};
  int Error = cudaLaunchKernel(Kernel, {2, 1, 1}, {3, 1, 1}, Arguments, 0, nullptr);
  return Error != 0 ? Error : cudaDeviceSynchronize();
}

#endif
