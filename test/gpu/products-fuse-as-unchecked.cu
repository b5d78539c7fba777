// RUN: %everywhere
#include "Inputs/program.h"

// The back end leaves this product to ptxas, which fuses it across the branch.
__global__ void acrossBlocks(float *X, int Count) {
  float Product = X[0] * X[1];
  if (Count > 2)
    X[4] = 1;
  __syncthreads();
  if (threadIdx.x < Count) {
    X[5] = Product - X[2];
    X[6] = X[3] - Product;
  }
}

// One that is stored is rounded for its sum too, in another block.
__global__ void storedToo(float *X) {
  float Product = X[0] * X[1];
  X[7] = Product;
  if (X[2] > 0)
    X[8] = Product - X[3];
}

__global__ void behindGuards(float *X) {
  float Product = X[0] * X[1];
  if (!(X[2] * 2 > 1) || X[1] == 2)
    return;
  X[9] = X[2];
  X[10] = Product - X[3];
}

__global__ void narrowed(float *X) { X[11] = (float)(X[0] * X[1] - 1.0); }

int main() {
  // The product rounds to 1, so a sum that is not fused gives 0.
  const float Given[] = {1 + 0x1p-13F, 1 - 0x1p-13F, 1, 1};
  float *X = zeros(12);
  OK(cudaMemcpy(X, Given, sizeof Given, cudaMemcpyHostToDevice));
  acrossBlocks<<<1, 1>>>(X, 1);
  storedToo<<<1, 1>>>(X);
  behindGuards<<<1, 1>>>(X);
  narrowed<<<1, 1>>>(X);
  show(X, 12);
}
