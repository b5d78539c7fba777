// A function in another file decides how many registers these kernels take.
//
// LINKS: Inputs/heavy.cu
// NEEDS: relocatable
// RUN: %everywhere

#include "Inputs/program.h"

__device__ float spin(float *X, int Rounds);

__global__ void caller(float *X, int Rounds) {
  float Before = X[threadIdx.x];
  X[threadIdx.x] = spin(X + 1024, Rounds) + Before;
}

int main() {
  float *X = zeros(32 * 1024);
  const float Values[] = {1, 0x1.8p127f, 3, 4};
  for (int Row = 0; Row < 4; ++Row)
    OK(cudaMemcpy(X + Row * 1024, Values, sizeof Values, cudaMemcpyHostToDevice));
  caller<<<1, largestBlock("caller", caller)>>>(X, 2);
  for (int Row = 0; Row < 26; ++Row)
    show(X + Row * 1024, 4);
}
