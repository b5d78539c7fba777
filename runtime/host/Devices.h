// Reads what the devices hold before it is lost: at a reset, when a library is
// unloaded, and at exit.
//
// CUDA is never called under the process lock. A call may wait for a host
// function in a stream, and that may be checked code with a finding to report.

#ifndef FPSENTRY_RUNTIME_HOST_DEVICES_H
#define FPSENTRY_RUNTIME_HOST_DEVICES_H

namespace fpsentry::host {

/// Has the devices read at exit, before any CUDA runtime that has started
/// stops.
void collectAtExit();

/// The same, for a process that may use CUDA without ever calling a hook.
void expectUnseenLaunches();

/// Says what could not be read. Call it last of all.
void finishDevices();

/// Waits for the kernels that were launched, and then stops or restarts the
/// recording on every device, as isPaused says.
void applyPauseToDevices();

/// In the child of a fork, which cannot use its parent's contexts.
void forgetDevices();

} // namespace fpsentry::host

#endif
