// The GPU's kernels. Usage: device finite|nan

#include "timing.h"

#include <cuda_fp16.h>

// Each thread holds a 4 by 4 part of its block's 64 by 64 tile.
KERNEL(gemm, float) {
  __shared__ float Left[16][64], Right[16][64];
  int Row = blockIdx.x / (Side / 64) * 64, Column = blockIdx.x % (Side / 64) * 64;
  int X = threadIdx.x % 16 * 4, Y = threadIdx.x / 16 * 4;
  float Sum[4][4] = {};
  for (int Start = 0; Start < Side; Start += 16) {
    for (int I = threadIdx.x; I < 16 * 64; I += Block) {
      Left[I % 16][I / 16] = A[(Row + I / 16) * Side + Start + I % 16];
      Right[I / 64][I % 64] = B[(Start + I / 64) * Side + Column + I % 64];
    }
    __syncthreads();
#pragma unroll
    for (int K = 0; K < 16; ++K)
      for (int I = 0; I < 4; ++I)
        for (int J = 0; J < 4; ++J)
          Sum[I][J] += Left[K][Y + I] * Right[K][X + J];
    __syncthreads();
  }
  for (int I = 0; I < 4; ++I)
    for (int J = 0; J < 4; ++J)
      Out[(Row + Y + I) * Side + Column + X + J] = Sum[I][J];
}

KERNEL(spmv, double) {
  int Length = Side / 64;
  double Sum = 0;
  for (int K = item() * Length; K < (item() + 1) * Length; ++K)
    Sum += A[K] * B[Columns[K]];
  Out[item()] = Sum;
}

KERNEL(stencil, double) {
  int I = item();
  if (I >= Side && I < Side * (Side - 1))
    Out[I] = 0.2 * (A[I] + A[I - 1] + A[I + 1] + A[I - Side] + A[I + Side]);
}

KERNEL(reduction, float) {
  __shared__ float Partial[Block];
  float Sum = 0;
  for (int I = item(); I < Side * Side; I += gridDim.x * Block)
    Sum += A[I] * B[I];
  Partial[threadIdx.x] = Sum;
  for (unsigned Step = Block / 2; Step != 0; Step /= 2) {
    __syncthreads();
    if (threadIdx.x < Step)
      Partial[threadIdx.x] += Partial[threadIdx.x + Step];
  }
  if (threadIdx.x == 0)
    Out[blockIdx.x] = Partial[0];
}

KERNEL(nbody, float) {
  int I = item();
  float X = A[3 * I], Y = A[3 * I + 1], Z = A[3 * I + 2], Ax = 0, Ay = 0, Az = 0;
  for (int J = 0; J < Side; ++J) {
    float Dx = A[3 * J] - X, Dy = A[3 * J + 1] - Y, Dz = A[3 * J + 2] - Z;
    float Inverse = rsqrtf(Dx * Dx + Dy * Dy + Dz * Dz + 0.01F);
    float Pull = B[J] * Inverse * Inverse * Inverse;
    Ax += Dx * Pull;
    Ay += Dy * Pull;
    Az += Dz * Pull;
  }
  Out[3 * I] = Ax;
  Out[3 * I + 1] = Ay;
  Out[3 * I + 2] = Az;
}

KERNEL(transcendental, float) {
  int I = item();
  Out[I] = logf(1 + expf(A[I])) * cosf(B[I]);
}

KERNEL(recurrence, double) {
  double Last = 0, Before = 0;
  for (int I = item(); I < Side * Side; I += Side * Side / 16) {
    double Next = 0.5 * Last - 0.25 * Before + A[I];
    Before = Last;
    Out[I] = Last = Next;
  }
}

KERNEL(limiter, double) {
  int I = item();
  if (I == 0 || I == Side * Side - 1)
    return;
  double Left = A[I] - A[I - 1], Right = A[I + 1] - A[I], Slope = 0;
  if (Left * Right > 0)
    Slope = 2 * Left * Right / (Left + Right);
  Out[I] = B[I] > 0 ? A[I] + 0.5 * Slope : A[I + 1] - 0.5 * Slope;
}

KERNEL(shortLoops, float) {
  int Cell = item() * 9;
  for (int I = 0; I < 3; ++I)
    for (int J = 0; J < 3; ++J) {
      float Sum = 0;
      for (int K = 0; K < 3; ++K)
        Sum += A[Cell + 3 * I + K] * B[Cell + 3 * K + J];
      Out[Cell + 3 * I + J] = Sum;
    }
}

KERNEL(halfAxpy, float) {
  int I = item();
  __half2 X = __floats2half2_rn(A[I], B[I]), Sum = X;
  for (int K = 0; K < Side / 128; ++K)
    Sum = __hfma2(Sum, X, X);
  Out[I] = __low2float(Sum) + __high2float(Sum);
}

int main(int Count, char **Arguments) {
  if (Count != 2)
    return 2;
  bool IsNan = std::string(Arguments[1]) == "nan";
  measure("gemm", gemm, 16, IsNan);
  measure("spmv", spmv, 32, IsNan);
  measure("stencil", stencil, 1, IsNan);
  measure("reduction", reduction, 16, IsNan);
  measure("nbody", nbody, 64, IsNan);
  measure("transcendental", transcendental, 1, IsNan);
  measure("recurrence", recurrence, 16, IsNan);
  measure("limiter", limiter, 1, IsNan);
  measure("short-loops", shortLoops, 16, IsNan);
  measure("half", halfAxpy, 1, IsNan);
}
