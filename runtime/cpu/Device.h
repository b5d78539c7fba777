// The state of all CPU devices, and the way into it for every API function.
//
// One lock guards it all. Waiting for the device gives the lock up.

#ifndef FPSENTRY_RUNTIME_CPU_DEVICE_H
#define FPSENTRY_RUNTIME_CPU_DEVICE_H

#include "runtime/cpu/Memory.h"
#include "runtime/cpu/Modules.h"
#include "runtime/cpu/Queue.h"
#include "runtime/cpu/Streams.h"

#include <cerrno>
#include <vector_types.h>

namespace fpsentry::cpu {

inline constexpr dim3 MaxGridShape{0x7fffffff, 65535, 65535};
inline constexpr dim3 MaxBlockShape{1024, 1024, 64};
inline constexpr size_t MaxSharedSize = size_t{64} << 10;
/// What occupancy promises, and so the size of a cooperative launch.
inline constexpr unsigned BlocksPerCore = 2;

struct PrimaryContext {
  /// Of the latest, or zero if the device has never been used.
  uint64_t Id = 0;
  bool IsActive = false;
};

struct Device {
  std::mutex Mutex;
  Queue Work{Mutex};
  StreamTable Streams{Work};
  ModuleTable Modules;
  MemoryTable Memory;
  std::map<int, PrimaryContext> Contexts;
  uint64_t ContextCount = 0;
  /// The first of each pair may use the memory of the second.
  std::set<std::pair<int, int>> Peers;
  unsigned Flags = 0;
  std::map<cudaLimit, size_t> Limits;
  bool HasStarted = false, IsUnloading = false;

  /// Never destroyed, since exit handlers call the API.
  static Device &get();
  /// Starts the device if need be, and says whether it can be used.
  cudaError_t status();
  /// Resets the current device.
  void reset();
};

/// Runs \p Body, a function of the Device, as a call of the driver API.
template <typename Function> cudaError_t driverCall(Function Body) {
  int ProgramsErrno = errno;
  Device &D = Device::get();
  std::unique_lock Lock(D.Mutex);
  cudaError_t Error = D.status();
  if (Error == cudaSuccess)
    Error = Body(D);
  errno = ProgramsErrno;
  return Error;
}

/// Keeps \p Error for cudaGetLastError, and returns it.
cudaError_t remember(cudaError_t Error);

/// Runs \p Body as a call of the runtime API.
template <typename Function> cudaError_t runtimeCall(Function Body) {
  return remember(driverCall(Body));
}

/// Stores a result where the caller asked for it.
template <typename T, typename U> cudaError_t give(T *Result, const U &Value) {
  if (!Result)
    return cudaErrorInvalidValue;
  *Result = Value;
  return cudaSuccess;
}

/// A whole call of the runtime API that only returns \p Value.
template <typename T, typename U>
cudaError_t answer(T *Result, const U &Value) {
  return runtimeCall([&](Device &) { return give(Result, Value); });
}

/// A whole call of the runtime API that has no effect on the CPU device.
inline cudaError_t acceptHint() {
  return runtimeCall([](Device &) { return cudaSuccess; });
}

} // namespace fpsentry::cpu

#endif
