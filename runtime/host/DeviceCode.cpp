#include "runtime/host/DeviceCode.h"

#include "runtime/host/Devices.h"
#include "runtime/host/Process.h"
#include "runtime/host/Reporter.h"

#include <dlfcn.h>
#include <unistd.h>

namespace fpsentry::host {

struct DeviceCode {
  DeviceCode *Next;
  const CudaRuntime *Runtime;
  /// One of these leads to the module. Relocatable code may have none.
  const void *Kernel, *State, *Addresses;
  const void *Object;
  /// The device lock guards these. A user is calling into the library.
  bool IsGone;
  unsigned Users;

  bool leadsToModule() const { return Kernel || State || Addresses; }
};

static constexpr useconds_t Millisecond = 1000;

static List<DeviceCode> Registered;

const void *objectAt(const void *Address) {
  Dl_info Found{};
  return dladdr(Address, &Found) != 0 ? Found.dli_fbase : nullptr;
}

bool hasDeviceCode() { return Registered.first() != nullptr; }

bool hasDeviceCodeIn(const void *Object) {
  DeviceLock Lock;
  for (const DeviceCode &Code : Registered)
    if (Code.Object == Object && !Code.IsGone)
      return true;
  return false;
}

static int attachByKernel(const DeviceCode &Code, Context &Current) {
  void *Function = nullptr, *Handle = nullptr;
  if (int Error = Code.Runtime->GetFuncBySymbol(&Function, Code.Kernel))
    return Error;
  if (int Error = Cuda.FuncGetModule(&Handle, Function))
    return Error;
  if (uint64_t State = Cuda.addressOf(Handle, DeviceStateName))
    moduleAt(Current.Modules, State, Code.Object).attachAll(Handle);
  return 0;
}

static int attachByVariables(const DeviceCode &Code, Context &Current) {
  void *Variable = nullptr;
  if (int Error = Code.Runtime->GetSymbolAddress(
          &Variable, Code.State ? Code.State : Code.Addresses))
    return Error;
  struct {
    uint64_t State, Unit;
  } Found{reinterpret_cast<uint64_t>(Variable), 0};
  if (!Code.State)
    if (Transfer Copy; !Copy.read(&Found, Found.State, sizeof Found))
      return Copy.error();
  moduleAt(Current.Modules, Found.State, Code.Object).attach(Found.Unit);
  return 0;
}

/// Returns zero or CUDA's error.
static int attach(DeviceCode &Code, Context &Current) {
  {
    DeviceLock Lock;
    if (Code.IsGone || !Code.leadsToModule())
      return 0;
    ++Code.Users;
  }
  int Error = 0;
  {
    LastErrorScope Hidden(*Code.Runtime);
    Error = (Code.Kernel ? attachByKernel : attachByVariables)(Code, Current);
  }
  DeviceLock Lock;
  --Code.Users;
  return Error;
}

void expectDeviceCodeIn(Context &Live) {
  __atomic_store_n(&Live.RegisteredUpTo, Registered.first(), __ATOMIC_RELAXED);
}

void attachDeviceCode(Context &Current, bool IsLastChance) {
  DeviceCode *Latest = Registered.first();
  const DeviceCode *Done =
      __atomic_load_n(&Current.AttachedUpTo, __ATOMIC_ACQUIRE);
  if (Done == Latest)
    return;
  expectDeviceCodeIn(Current);
  RelaxedCapture Relaxed;
  bool IsWhole = true;
  for (DeviceCode *Code = Latest; Code && Code != Done; Code = Code->Next) {
    constexpr int RuntimeHasStopped = 4, NoImageForDevice = 209;
    int Error = attach(*Code, Current);
    IsWhole &= Error == 0 || Error == NoImageForDevice ||
               (IsLastChance && Error != RuntimeHasStopped);
  }
  if (IsWhole)
    __atomic_store_n(&Current.AttachedUpTo, Latest, __ATOMIC_RELEASE);
}

bool isAllCodeAttached() {
  for (const Context &C : contexts())
    if (__atomic_load_n(&C.AttachedUpTo, __ATOMIC_RELAXED) ==
        Registered.first())
      return true;
  return false;
}

Context *attachedContext() {
  Context *Current = currentContext();
  if (!Current)
    return nullptr;
  expectDeviceCodeIn(*Current);
  auto Progress = __atomic_load_n(&Current->Progress, __ATOMIC_ACQUIRE);
  if (Progress == Context::New &&
      __atomic_compare_exchange_n(&Current->Progress, &Progress,
                                  Context::Attaching, false, __ATOMIC_ACQUIRE,
                                  __ATOMIC_ACQUIRE)) {
    attachDeviceCode(*Current, /*IsLastChance=*/false);
    collectAtExit();
    __atomic_store_n(&Current->Progress, Context::Attached, __ATOMIC_RELEASE);
    return Current;
  }
  // To load a module, CUDA may wait for the device. So a launch holds back,
  // in case its kernel waits for the thread that is attaching. It does so for
  // a while only, in case a kernel that is running already waits for this one.
  for (int Tries = 2000; Tries != 0 && Progress == Context::Attaching;
       --Tries) {
    usleep(Millisecond);
    Progress = __atomic_load_n(&Current->Progress, __ATOMIC_ACQUIRE);
  }
  if (Progress == Context::Attaching)
    __atomic_store_n(&Current->Progress, Context::Attached, __ATOMIC_RELEASE);
  return Current;
}

void forgetDeviceCode(const void *Object) {
  for (DeviceCode &Code : Registered) {
    while (Code.Object == Object) {
      {
        DeviceLock Lock;
        Code.IsGone = true;
        if (Code.Users == 0)
          break;
      }
      usleep(Millisecond);
    }
  }
}

static bool isReachable(const DeviceCode &Code) {
  for (const DeviceCode &Other : Registered)
    if (Other.Object == Code.Object && Other.leadsToModule())
      return true;
  return false;
}

void reportUnattachedCode() {
  for (const Context &C : contexts())
    if (C.AttachedUpTo != C.RegisteredUpTo)
      reportUnchecked(
          "a CUDA context failed or ended before its findings could "
          "be read, so kernels that unchecked code launched there "
          "were not checked");
  for (const DeviceCode &Code : Registered)
    if (contexts().first() && !Code.leadsToModule() && !isReachable(Code))
      reportUnchecked("relocatable device code was not checked, because no "
                      "checked file that is linked with it has a kernel");
}

static void add(const DeviceCode &Code) {
  ProgramState Saved;
  DeviceCode New = Code;
  New.Object = objectAt(Code.Runtime);
  Registered.add(New);
  expectUnseenLaunches();
}

} // namespace fpsentry::host

using namespace fpsentry;

void __fpsentry_register_kernel(const CudaRuntime *Runtime,
                                const void *Kernel) {
  host::add({nullptr, Runtime, Kernel, nullptr, nullptr, nullptr, false, 0});
}

void __fpsentry_register_variables(const CudaRuntime *Runtime,
                                   const void *State, const void *Addresses) {
  host::add({nullptr, Runtime, nullptr, State, Addresses, nullptr, false, 0});
}
