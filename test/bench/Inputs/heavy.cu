// Kernels that leave the checks few registers. Usage: heavy finite|nan

#include "timing.h"

// Each thread holds an 8 by 8 part of its block's 128 by 128 tile.
__device__ __forceinline__ static void multiply(const float *A, const float *B, float *Out, int Side) {
  __shared__ float Left[8][128], Right[8][128];
  int Row = blockIdx.x / (Side / 128) * 128, Column = blockIdx.x % (Side / 128) * 128;
  int X = threadIdx.x % 16 * 8, Y = threadIdx.x / 16 * 8;
  float Sum[8][8] = {};
  for (int Start = 0; Start < Side; Start += 8) {
    for (int I = threadIdx.x; I < 8 * 128; I += Block) {
      Left[I % 8][I / 8] = A[(Row + I / 8) * Side + Start + I % 8];
      Right[I / 128][I % 128] = B[(Start + I / 128) * Side + Column + I % 128];
    }
    __syncthreads();
#pragma unroll 1
    for (int K = 0; K < 8; ++K)
#pragma unroll
      for (int At = 0; At < 64; ++At)
        Sum[At / 8][At % 8] += Left[K][Y + At / 8] * Right[K][X + At % 8];
    __syncthreads();
  }
#pragma unroll
  for (int At = 0; At < 64; ++At)
    Out[(Row + Y + At / 8) * Side + Column + X + At % 8] = Sum[At / 8][At % 8];
}

KERNEL(tile, float) { multiply(A, B, Out, Side); }

extern "C" __global__ void __launch_bounds__(Block)
    boundedTile(const float *__restrict__ A, const float *__restrict__ B, float *__restrict__ Out, const int *, int Side) {
  multiply(A, B, Out, Side);
}

// Each thread factors an 8 by 8 matrix.
KERNEL(lu, double) {
  int Stride = Side * Side / 64;
  double M[8][8];
#pragma unroll
  for (int At = 0; At < 64; ++At)
    M[At / 8][At % 8] = A[At * Stride + item()];
#pragma unroll
  for (int K = 0; K < 8; ++K)
#pragma unroll
    for (int I = K + 1; I < 8; ++I) {
      M[I][K] /= M[K][K];
#pragma unroll
      for (int J = K + 1; J < 8; ++J)
        M[I][J] -= M[I][K] * M[K][J];
    }
#pragma unroll
  for (int At = 0; At < 64; ++At)
    Out[At * Stride + item()] = M[At / 8][At % 8];
}

int main(int Count, char **Arguments) {
  if (Count != 2)
    return 2;
  bool IsNan = std::string(Arguments[1]) == "nan";
  measure("tile", tile, 64, IsNan);
  measure("bounded-tile", boundedTile, 64, IsNan);
  measure("lu", lu, 64, IsNan);
}
