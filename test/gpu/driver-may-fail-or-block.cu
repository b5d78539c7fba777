// The program stands between the host runtime and the driver. In one run the
// driver refuses stream memory operations. In one it blocks a thread until
// another has launched. In one it objects to a context that was destroyed.
//
// UNCHECKED: Inputs/unchecked.cpp
// PLUGIN: Inputs/late.cu
// START: refuses
// START: blocks
// START: destroyed
// RUN: %everywhere

#include "Inputs/program.h"

#include <atomic>
#include <dlfcn.h>
#include <string>
#include <thread>
#include <unistd.h>

int resetUnchecked();

static std::atomic<bool> Refuses, Blocks, IsBlocked, IsDestroyed, IsChecked;

static int (*GetProcAddress)(const char *, void **, int, unsigned long, int *);
static int (*WriteValue)(void *, unsigned long, unsigned long, unsigned);
static int (*HostRegister)(void *, size_t, unsigned);
static int (*GetId)(void *, unsigned long long *);

static int writeValue(void *Stream, unsigned long To, unsigned long Value, unsigned Flags) {
  return Refuses ? cudaErrorNotSupported : WriteValue(Stream, To, Value, Flags);
}

static int hostRegister(void *Pages, size_t Size, unsigned Flags) {
  IsChecked = true;
  for (int Tries = 20000; Blocks; --Tries) {
    IsBlocked = true;
    if (Tries == 0)
      _exit(4);
    usleep(1000);
  }
  return HostRegister(Pages, Size, Flags);
}

static int getId(void *Context, unsigned long long *Id) {
  if (Context && IsDestroyed)
    _exit(5);
  return GetId(Context, Id);
}

template <typename T>
static void replace(void **Function, T *&Real, T *Own) {
  Real = reinterpret_cast<T *>(*Function);
  *Function = reinterpret_cast<void *>(Own);
}

static int getProcAddress(const char *Name, void **Function, int Version,
                          unsigned long Flags, int *Status) {
  int Error = GetProcAddress(Name, Function, Version, Flags, Status);
  if (strcmp(Name, "cuStreamWriteValue64") == 0)
    replace(Function, WriteValue, writeValue);
  if (strcmp(Name, "cuMemHostRegister") == 0)
    replace(Function, HostRegister, hostRegister);
  if (strcmp(Name, "cuCtxGetId") == 0)
    replace(Function, GetId, getId);
  return Error;
}

extern "C" void *dlsym(void *Library, const char *Name) noexcept {
  auto *Real = reinterpret_cast<decltype(dlsym) *>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"));
  void *Found = Real(Library, Name);
  Dl_info Caller{};
  if (strcmp(Name, "cuGetProcAddress_v2") == 0 &&
      dladdr(__builtin_return_address(0), &Caller) != 0 &&
      strstr(Caller.dli_fname, "libfpsentry-rt"))
    replace(&Found, GetProcAddress, getProcAddress);
  return Found;
}

__global__ void clean(float *X) { X[1] = X[0] + 1; }

__global__ void unstamped(float *X) {
  X[1] = 1 / X[0]; // EXPECT: divide-by-zero count=1 kernel=unstamped launch=2
}

__global__ void meanwhile(float *X) {
  X[1] = 2 / X[0]; // EXPECT: divide-by-zero count=1 kernel=meanwhile
}

__global__ void beforeReset(float *X) {
  X[1] = 3 / X[0]; // EXPECT: divide-by-zero kernel=beforeReset
}

static void launchWhileBlocked(float *X) {
  void *Library = dlopen("./late.so", RTLD_NOW);
  SAME(Library != nullptr, true);
  auto *Launch = reinterpret_cast<void (*)(float *)>(dlsym(Library, "launchLate"));
  std::atomic<bool> IsDone{false};
  Blocks = true;
  std::thread Other([&] {
    Launch(X + 2);
    IsDone = true;
  });
  while (!IsBlocked && !IsDone)
    usleep(1000);
  // A checked build that never got there would prove nothing.
  SAME(IsBlocked, IsChecked);
  meanwhile<<<1, 1>>>(X);
  Blocks = false;
  Other.join();
}

int main(int, char **Words) {
  std::string Way = Words[1];
  Refuses = Way == "refuses";
  float *X = zeros(3);
  clean<<<1, 1>>>(X);
  SAME(GetProcAddress != nullptr, dlopen("libfpsentry-rt.so", RTLD_LAZY | RTLD_NOLOAD) != nullptr);
  if (Way == "refuses")
    unstamped<<<1, 1>>>(X);
  if (Way == "blocks")
    launchWhileBlocked(X);
  if (Way == "destroyed")
    beforeReset<<<1, 1>>>(X);
  show(X, 3);
  if (Way == "destroyed") {
    OK(resetUnchecked());
    IsDestroyed = true;
  }
}
