// With floating-point traps enabled, a bad operation raises SIGFPE before its
// check has run. The run is then not clean, whatever the program's handler goes
// on to do, so the runtime stands in front of that handler and says so.

#ifndef FPSENTRY_RUNTIME_HOST_TRAPS_H
#define FPSENTRY_RUNTIME_HOST_TRAPS_H

namespace fpsentry::host {

/// Notices an exit from a handler of SIGFPE that unchecked code has set. It
/// reads the thread's signal mask, so it comes before the process lock.
void noticeExitFromTrap();

} // namespace fpsentry::host

#endif
