// The program exits while its kernel waits for a flag that nothing sets.
//
// WARNS: still running
// RUN: %everywhere

#include "Inputs/program.h"

__global__ void persistent(float *X, volatile int *HasStarted, volatile int *Stop) {
  X[1] = 1 / X[0]; // EXPECT: divide-by-zero kernel=persistent
  *HasStarted = 1;
  await(Stop);
}

int main() {
  volatile int *HasStarted = newFlag();
  persistent<<<1, 1>>>(zeros(2), HasStarted, newFlag());
  OK(cudaGetLastError());
  while (*HasStarted == 0) {
  }
  puts("done");
}
