// A handle is taken once, and launched on the last device and after a reset.
//
// START: device
// START: reset
// RUN: %everywhere

#include "Inputs/program.h"

#include <string>

__device__ float inverse(float X) {
  return 1 / X; // EXPECT: divide-by-zero count=4 kernel=elsewhere launch=1
}

__global__ void elsewhere(float *X) { X[threadIdx.x] = inverse(X[threadIdx.x]); }

__global__ void later(float *X) {
  X[threadIdx.x] = 2 / X[threadIdx.x]; // EXPECT: divide-by-zero count=8 kernel=later launch=1
}

static void launch(cudaKernel_t Handle) {
  float *X = zeros(4);
  void *Arguments[] = {static_cast<void *>(&X)};
  OK(cudaLaunchKernel((const void *)Handle, 1, 4, Arguments, 0, nullptr));
  show(X, 4);
}

int main(int, char **Words) {
  cudaKernel_t Handle = nullptr;
  if (std::string(Words[1]) == "device") {
    int Devices = 0;
    OK(cudaGetDeviceCount(&Devices));
    if (Devices < 2)
      untested("a handle on another device, since there is one");
    OK(cudaGetKernel(&Handle, elsewhere));
    OK(cudaSetDevice(Devices - 1));
    launch(Handle);
    return 0;
  }
  OK(cudaGetKernel(&Handle, later));
  for (int Round = 0; Round < 2; ++Round) {
    OK(cudaDeviceReset());
    launch(Handle);
  }
}
