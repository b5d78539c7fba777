// Each kernel takes too many registers for a block of 1,024 threads, or nearly,
// and is launched in the largest that it allows. Some threads call the runtime
// in the middle of their work, and what they hold has to be there afterwards.
//
// RUN: %everywhere

#include "Inputs/program.h"

template <typename T, int Side>
__global__ void tile(const T *A, const T *B, T *C, int Depth) {
  __shared__ T Left[8][16 * Side], Right[8][16 * Side];
  T Sum[Side][Side] = {};
  int Column = threadIdx.x % 16 * Side, Row = threadIdx.x / 16 % 16 * Side;
  for (int Start = 0; Start < Depth; Start += 8) {
    for (int At = threadIdx.x; At < 8 * 16 * Side; At += blockDim.x) {
      Left[At / (16 * Side)][At % (16 * Side)] = A[Start * 16 * Side + At];
      Right[At / (16 * Side)][At % (16 * Side)] = B[Start * 16 * Side + At];
    }
    __syncthreads();
#pragma unroll 1
    for (int K = 0; K < 8; ++K)
#pragma unroll
      for (int I = 0; I < Side; ++I)
#pragma unroll
        for (int J = 0; J < Side; ++J)
          Sum[I][J] += Left[K][Row + I] * Right[K][Column + J]; // EXPECT: overflow
    __syncthreads();
  }
#pragma unroll
  for (int At = 0; At < Side * Side; ++At)
    C[threadIdx.x * Side * Side + At] = Sum[At / Side][At % Side];
}

constexpr int Order = 7;

__global__ void factor(double *Matrices) {
  double *Own = Matrices + threadIdx.x * Order * Order, M[Order][Order];
#pragma unroll
  for (int At = 0; At < Order * Order; ++At)
    M[At / Order][At % Order] = Own[At];
#pragma unroll
  for (int K = 0; K < Order; ++K)
#pragma unroll
    for (int I = K + 1; I < Order; ++I) {
      M[I][K] /= M[K][K]; // EXPECT: overflow count=1
#pragma unroll
      for (int J = K + 1; J < Order; ++J)
        M[I][J] -= M[I][K] * M[K][J];
    }
#pragma unroll
  for (int At = 0; At < Order * Order; ++At)
    Own[At] = M[At / Order][At % Order];
}

// A plain build loads each value when it is about to be used.
__global__ void squares(const float *__restrict__ X, float *__restrict__ Out) {
  float Values[80], Sum = 0;
#pragma unroll
  for (int At = 0; At < 80; ++At)
    Values[At] = X[At * 1024 + threadIdx.x];
#pragma unroll
  for (int At = 0; At < 80; ++At)
    Sum += Values[At] * Values[At]; // EXPECT: overflow count=1
  Out[threadIdx.x] = Sum;
}

__device__ __noinline__ float descend(float X, int Depth) {
  if (Depth == 0)
    return 1 / X; // EXPECT: divide-by-zero count=1
  return fmaf(descend(X + 1, Depth - 1), 2, Depth);
}

__global__ void recurse(float *X, int Depth) { X[threadIdx.x] = descend(int(threadIdx.x) - Depth, Depth); }

template <typename T>
static T *copyOf(const std::vector<T> &Values) {
  T *Copy = nullptr;
  OK(cudaMalloc(&Copy, Values.size() * sizeof(T)));
  OK(cudaMemcpy(Copy, Values.data(), Values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return Copy;
}

template <typename T, int Side>
static void multiply(const char *Name, T Large) {
  constexpr int Depth = 16;
  std::vector<T> A(Depth * 16 * Side), B = A;
  for (size_t At = 0; At < A.size(); ++At)
    A[At] = At % 13 + 2, B[At] = At % 7 + 2;
  // One sum of a few threads overflows early on.
  A[16 * Side + 1] = B[16 * Side + 2] = Large;
  T *C = copyOf(std::vector<T>(1024 * Side * Side));
  tile<T, Side><<<1, largestBlock(Name, tile<T, Side>)>>>(copyOf(A), copyOf(B), C, Depth);
  show(reinterpret_cast<float *>(C), 18 * Side * Side * sizeof(T) / sizeof(float));
}

int main() {
  multiply<float, 8>("floats", 0x1p100f);
  multiply<double, 4>("doubles", 0x1p600);

  // The last row of the second matrix becomes infinite, with no change of sign.
  std::vector<double> Matrices(1024 * Order * Order, -0x1p-8);
  for (size_t At = 0; At < Matrices.size(); ++At)
    if (At % (Order * Order) % (Order + 1) == 0)
      Matrices[At] = 0.25;
  Matrices[Order * Order + (Order - 1) * Order] = -0x1p1023;
  double *Factors = copyOf(Matrices);
  factor<<<1, largestBlock("factor", factor)>>>(Factors);
  show(reinterpret_cast<float *>(Factors), 3 * 2 * Order * Order);

  std::vector<float> Terms(80 * 1024);
  for (size_t At = 0; At < Terms.size(); ++At)
    Terms[At] = At % 11;
  Terms[5 * 1024 + 3] = 0x1p100f;
  float *X = zeros(1024);
  squares<<<1, largestBlock("squares", squares)>>>(copyOf(Terms), X);
  show(X, 32);

  recurse<<<1, largestBlock("recurse", recurse)>>>(X, 4);
  show(X, 32);
}
