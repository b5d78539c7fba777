// Names the kernel of a device's finding, or leaves a gap. None of it locks.

#ifndef FPSENTRY_RUNTIME_HOST_KERNELNAMES_H
#define FPSENTRY_RUNTIME_HOST_KERNELNAMES_H

#include "fpsentry/RuntimeABI.h"

namespace fpsentry::host {

/// A stamp is the launch's number above this many bits of the kernel's.
inline constexpr unsigned KernelBits = 20;

/// Gives a kernel a number for stamps. Zero stands for an unknown kernel.
uint32_t numberKernel(const char *Name);

/// Empty if it is not known for sure.
const char *kernelOf(const DeviceOccurrence &First, const SiteTable &Table,
                     const Site &S, bool IsStampUnsure);

} // namespace fpsentry::host

#endif
