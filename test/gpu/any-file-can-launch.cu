// A kernel is launched by its address from a file that has no hooks. In the
// first run no hook is called at all.
//
// UNCHECKED: Inputs/unchecked.cpp
// LINKS: Inputs/host-only.cpp
// START: exit
// START: reset
// START: trap
// START: c++
// START: mixed
// START: lost
// WARNS: only unchecked code used CUDA
// RUN: %everywhere

#include "Inputs/program.h"

#include <string>

int launchUnchecked(const void *Kernel);
int launchFromCxx(const void *Kernel);
int resetUnchecked();

__device__ float Sink;

__global__ void beforeExit(float X) {
  Sink = 1 / X; // EXPECT: divide-by-zero count=6 kernel=beforeExit
}

template <int Top>
__global__ void beforeReset(float X) {
  Sink = Top / X; // EXPECT: divide-by-zero count=6
}

__global__ void trap(float X) {
  if (isinf(3 / X)) // EXPECT: divide-by-zero kernel=trap
    __trap();
}

__global__ void fromCxx(float X) {
  Sink = 4 / X; // EXPECT: divide-by-zero count=6 kernel=fromCxx
}

__global__ void eitherWay(float X) {
  Sink = 5 / X; // EXPECT: divide-by-zero count=13 kernel=eitherWay
}

__global__ void lost(float X) { Sink = 6 / X; }

int main(int, char **Words) {
  std::string Way = Words[1];
  if (Way == "exit")
    OK(launchUnchecked((void *)beforeExit));
  if (Way == "reset") {
    OK(launchUnchecked((void *)beforeReset<2>));
    OK(cudaDeviceReset());
  }
  if (Way == "trap") {
    zeros(1);
    SAME(launchUnchecked((void *)trap) != cudaSuccess, true);
  }
  if (Way == "c++")
    OK(launchFromCxx((void *)fromCxx));
  if (Way == "mixed") {
    OK(launchUnchecked((void *)eitherWay));
    eitherWay<<<1, 1>>>(0);
    OK(launchUnchecked((void *)eitherWay));
  }
  if (Way == "lost") {
    OK(launchUnchecked((void *)lost));
    OK(resetUnchecked());
  }
  puts("done");
}
