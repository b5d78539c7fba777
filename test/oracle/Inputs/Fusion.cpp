// Calls each of FUNCTIONS on random inputs, and prints a digest of its results.
// Under CUDA they are kernels, and each input has a launch of its own.

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <random>

#ifdef __CUDA__
#include <cuda_runtime.h>
#define ENTRY extern "C" __global__
#else
#define ENTRY extern "C"
#endif

void note(int) {}

namespace {

constexpr int Rounds = 64, MostIterations = 19, Size = 48;

template <typename T>
void digest(const char *Name, void (*Function)(const T *, T *, int)) {
  std::mt19937_64 Random(1); // NOLINT(cert-*,bugprone-random-*): repeatable.
  std::uniform_real_distribution<T> Number(-1.5, 1.5);
  T Data[Rounds][2][Size] = {};
  for (auto &Round : Data)
    for (T &Input : Round[0])
      Input = Number(Random);
#ifdef __CUDA__
  static T(*Device)[2][Size];
  if (!Device)
    cudaMalloc(&Device, sizeof Data);
  cudaMemcpy(Device, Data, sizeof Data, cudaMemcpyHostToDevice);
  for (int Round = 0; Round < Rounds; ++Round)
    Function<<<1, 1>>>(Device[Round][0], Device[Round][1],
                       Round % (MostIterations + 1));
  if (cudaMemcpy(Data, Device, sizeof Data, cudaMemcpyDeviceToHost))
    std::abort();
#else
  for (int Round = 0; Round < Rounds; ++Round)
    Function(Data[Round][0], Data[Round][1], Round % (MostIterations + 1));
#endif
  uint64_t Hash = 0;
  for (auto &Round : Data)
    for (T Result : Round[1]) {
      uint64_t Bits = 0;
      // The sign of a NaN is open.
      if (Result == Result)
        std::memcpy(&Bits, &Result, sizeof Result);
      Hash = (Hash ^ Bits ^ (Hash >> 32)) * 0x100000001b3;
    }
  std::printf("%s %016jx\n", Name, static_cast<uintmax_t>(Hash));
}

} // namespace

#ifndef FUNCTIONS
#define FUNCTIONS(Each)
#endif
#define DECLARE(Name, T) ENTRY void Name(const T *, T *, int);
#define DIGEST(Name, T) digest(#Name, Name);

FUNCTIONS(DECLARE)

int main() { FUNCTIONS(DIGEST) }
