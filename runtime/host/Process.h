// The life of the host runtime in a process: start, fork and exit.

#ifndef FPSENTRY_RUNTIME_HOST_PROCESS_H
#define FPSENTRY_RUNTIME_HOST_PROCESS_H

#include <fenv.h>
#include <signal.h>

namespace fpsentry::host {

/// Leaves the program's errno and floating-point environment as they were, and
/// keeps a cancellation for the program's own next cancellation point.
class ProgramState {
public:
  ProgramState();
  ~ProgramState();
  ProgramState(const ProgramState &) = delete;
  ProgramState &operator=(const ProgramState &) = delete;

private:
  int SavedErrno;
  int SavedCancelState = 0;
  fenv_t SavedEnvironment;
};

/// Gives one thread the runtime's state. A thread may nest these.
///
/// Any signal handler may wait for this lock. So its holder has signals
/// blocked, and calls nothing that interrupted code may be in: not malloc,
/// stdio, the dynamic loader or CUDA.
class ProcessLock {
public:
  ProcessLock();
  ~ProcessLock();

private:
  ProgramState Saved;
  sigset_t SavedMask;
};

/// Runs \p Main in a detached thread that takes none of the program's signals.
bool startThread(void *(*Main)(void *), void *Argument);

} // namespace fpsentry::host

#endif
