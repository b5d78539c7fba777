#include "runtime/host/Process.h"

#include "runtime/host/Devices.h"
#include "runtime/host/Log.h"
#include "runtime/host/Mailboxes.h"
#include "runtime/host/Options.h"
#include "runtime/host/Reporter.h"
#include "runtime/host/Traps.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

namespace fpsentry::host {

static pthread_mutex_t Mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static thread_local sigset_t MaskBeforeFork;

static sigset_t blockSignals() {
  sigset_t All, Before;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, &Before);
  return Before;
}

static void restoreSignals(const sigset_t &Mask) {
  pthread_sigmask(SIG_SETMASK, &Mask, nullptr);
}

bool startThread(void *(*Main)(void *), void *Argument) {
  sigset_t Before = blockSignals();
  pthread_t Thread;
  bool HasStarted = pthread_create(&Thread, nullptr, Main, Argument) == 0;
  if (HasStarted)
    pthread_detach(Thread);
  restoreSignals(Before);
  return HasStarted;
}

static void atExit(int Status, void *) {
  noticeExitFromTrap();
  finishDevices();
  {
    ProcessLock Lock;
    collectFromDevices();
    finishReporting();
    if (Status != 0 || options().ExitCode == 0 || !hasReportedError())
      return;
  }
  fflush(nullptr);
  _exit(options().ExitCode);
}

/// The lock is not held across a fork, which goes on to wait for malloc's.
static void beforeFork() {
  MaskBeforeFork = blockSignals();
  ProcessLock Lock;
  log::prepareFork();
}

static void inChild() {
  ProgramState Saved;
  Mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  forgetDevices();
  forgetMailboxes();
  restartReporting();
  restoreSignals(MaskBeforeFork);
}

static void startOnce() {
  static bool Started;
  if (Started)
    return;
  Started = true;
  readOptions();
  startReporting();
  pthread_atfork(beforeFork, [] { restoreSignals(MaskBeforeFork); }, inChild);
  // Registered before the program's own handlers and destructors, so it runs
  // after them.
  on_exit(atExit, nullptr);
}

ProgramState::ProgramState() : SavedErrno(errno) {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &SavedCancelState);
  feholdexcept(&SavedEnvironment);
}

ProgramState::~ProgramState() {
  fesetenv(&SavedEnvironment);
  errno = SavedErrno;
  pthread_setcancelstate(SavedCancelState, nullptr);
}

ProcessLock::ProcessLock() : SavedMask(blockSignals()) {
  pthread_mutex_lock(&Mutex);
  startOnce();
}

ProcessLock::~ProcessLock() {
  pthread_mutex_unlock(&Mutex);
  restoreSignals(SavedMask);
}

__attribute__((constructor)) static void atLoad() { ProcessLock Lock; }

} // namespace fpsentry::host
