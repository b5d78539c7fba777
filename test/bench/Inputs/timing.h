// How the GPU's kernels are declared and timed. Each gets a line: its name, its
// least time in seconds, and a digest of its results.

#ifndef FPSENTRY_TEST_BENCH_TIMING_H
#define FPSENTRY_TEST_BENCH_TIMING_H

#include "kernels.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

#define MAYBE [[maybe_unused]]
#define KERNEL(Name, T)                                                                   \
  extern "C" __global__ void Name(const T *__restrict__ A, MAYBE const T *__restrict__ B, \
                                  T *__restrict__ Out, MAYBE const int *__restrict__ Columns, MAYBE int Side)

constexpr int Block = 256;

__device__ static int item() { return blockIdx.x * blockDim.x + threadIdx.x; }

static void require(cudaError_t Status) {
  if (Status == cudaSuccess)
    return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(Status));
  std::exit(1);
}

template <typename T>
static T *upload(const std::vector<T> &Values) {
  T *Copy = nullptr;
  require(cudaMalloc(&Copy, Values.size() * sizeof(T)));
  require(cudaMemcpy(Copy, Values.data(), Values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return Copy;
}

/// One thread for each \p Share elements.
template <typename T>
static void measure(const char *Name,
                    void (*Kernel)(const T *, const T *, T *, const int *, int),
                    int Share, bool IsNan) {
  constexpr int Side = 2048, Size = Side * Side, Rounds = 15;
  std::vector<T> Results(Size);
  T *A = upload(noise<T>(Size, 1, IsNan)), *B = upload(noise<T>(Size, 2, IsNan));
  T *Out = upload(Results);
  int *Columns = upload(scattered(Size, Size));
  cudaEvent_t Start = nullptr, Stop = nullptr;
  require(cudaEventCreate(&Start));
  require(cudaEventCreate(&Stop));
  float Least = INFINITY;
  // A slow kernel needs few rounds, and many would take minutes.
  for (int Round = 0; Round < (Least > 100 ? 2 : Rounds); ++Round) {
    require(cudaEventRecord(Start));
    Kernel<<<Size / Share / Block, Block>>>(A, B, Out, Columns, Side);
    require(cudaGetLastError());
    require(cudaEventRecord(Stop));
    require(cudaEventSynchronize(Stop));
    float Milliseconds = 0;
    require(cudaEventElapsedTime(&Milliseconds, Start, Stop));
    Least = std::min(Least, Milliseconds);
  }
  require(cudaMemcpy(Results.data(), Out, Size * sizeof(T), cudaMemcpyDeviceToHost));
  std::printf("%s %.9f %lx\n", Name, Least / 1000, digest(Results));
  for (void *Memory : std::initializer_list<void *>{A, B, Out, Columns})
    require(cudaFree(Memory));
}

#endif
