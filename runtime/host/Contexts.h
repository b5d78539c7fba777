// The CUDA contexts that the runtime has seen, and the way into them.
//
// Code without hooks can destroy a context at any time, and to pass its handle
// to the driver after that is undefined. So no handle is kept: a context is
// known by its id, and reached as a thread's current or a device's primary one.

#ifndef FPSENTRY_RUNTIME_HOST_CONTEXTS_H
#define FPSENTRY_RUNTIME_HOST_CONTEXTS_H

#include "runtime/host/Modules.h"

namespace fpsentry::host {

struct DeviceCode;
struct KernelUse;

struct Context {
  Context *Next;
  unsigned long long Id;
  int Device;
  bool IsPrimary;
  List<DeviceModule> Modules;

  /// How far the first attaching of all modules has got.
  enum : int { New, Attaching, Attached } Progress;
  /// The latest code that was loaded while it was seen, and that is attached.
  const DeviceCode *RegisteredUpTo, *AttachedUpTo;
  /// The latest kernel of a handle that has been looked up here.
  const KernelUse *PreparedUpTo;
};

const List<Context> &contexts();

/// Null if the thread has none, or it has been destroyed.
Context *currentContext();

/// Adds the thread's context and each device's primary one. It starts none.
void findContexts();

/// In the child of a fork, which cannot use its parent's.
void forgetContexts();

/// Makes a context current while it lasts, if it can be reached.
class ContextScope {
public:
  explicit ContextScope(const Context &Wanted);
  /// That of another thread, which keeps it current meanwhile.
  explicit ContextScope(void *Handle);
  ~ContextScope();
  ContextScope(const ContextScope &) = delete;
  ContextScope &operator=(const ContextScope &) = delete;

  explicit operator bool() const { return IsEntered; }

private:
  friend void findContexts();
  ContextScope() = default;
  void enterPrimary(int Device);

  bool IsEntered = false, IsPushed = false, IsRetained = false;
  int Retained = 0;
};

} // namespace fpsentry::host

#endif
