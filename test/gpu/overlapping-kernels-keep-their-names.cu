// Two kernels run at once and call the same functions. The one that started
// first has its finding after the other has started. A graph then runs two more.
//
// RUN: %everywhere

#include "Inputs/program.h"

__device__ __noinline__ float inverse(float X) {
  return 1 / X; // EXPECT: divide-by-zero count=1 kernel=early
}

__device__ float root(float X) {
  return sqrtf(X); // EXPECT: invalid count=1 kernel=late
}

__device__ __noinline__ float logarithm(float X) {
  return logf(X); // EXPECT: divide-by-zero count=2 kernel=firstNode
}

__device__ __noinline__ float ratio(float X) {
  return X / X; // EXPECT: invalid count=2 kernel=secondNode
}

__global__ void early(float *X, volatile int *LateHasStarted, volatile int *IsDone) {
  await(LateHasStarted);
  X[1] = inverse(X[0]) + root(X[0]);
  *IsDone = 1;
}

__global__ void late(float *X, volatile int *HasStarted, volatile int *EarlyIsDone) {
  *HasStarted = 1;
  await(EarlyIsDone);
  X[2] = inverse(X[0] + 1);
  X[3] = root(X[0] - 1);
}

__global__ void firstNode(float *X) { X[4] = logarithm(X[0]); }
__global__ void secondNode(float *X) { X[5] = ratio(X[0]); }

int main() {
  float *X = zeros(6);
  volatile int *HasStarted = newFlag(), *IsDone = newFlag();
  cudaStream_t One = nullptr, Two = nullptr;
  OK(cudaStreamCreateWithFlags(&One, cudaStreamNonBlocking));
  OK(cudaStreamCreateWithFlags(&Two, cudaStreamNonBlocking));
  // To load a kernel at its launch, CUDA might wait for the other.
  cudaFuncAttributes Unused;
  OK(cudaFuncGetAttributes(&Unused, late));
  early<<<1, 1, 0, One>>>(X, HasStarted, IsDone);
  late<<<1, 1, 0, Two>>>(X, HasStarted, IsDone);
  show(X, 4);

  cudaGraph_t Graph = nullptr;
  cudaGraphExec_t Ready = nullptr;
  OK(cudaStreamBeginCapture(One, cudaStreamCaptureModeGlobal));
  firstNode<<<1, 1, 0, One>>>(X);
  secondNode<<<1, 1, 0, One>>>(X);
  OK(cudaStreamEndCapture(One, &Graph));
  OK(cudaGraphInstantiate(&Ready, Graph, 0));
  OK(cudaGraphLaunch(Ready, One));
  OK(cudaGraphLaunch(Ready, One));
  show(X, 6);
}
