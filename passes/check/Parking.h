// Makes a device function's checks do with fewer registers, once they are
// lowered. registers::Treatment says why each way helps.

#ifndef FPSENTRY_PASSES_CHECK_PARKING_H
#define FPSENTRY_PASSES_CHECK_PARKING_H

#include "passes/registers/Parked.h"

namespace llvm {
class Function;
} // namespace llvm

namespace fpsentry {

/// Starts the PTX of \p F with \p Text, which no function may have twice. So
/// this keeps \p F from being inlined.
void declareInPtx(llvm::Function &F, llvm::StringRef Text);

void copyOperands(llvm::Function &F);

void parkLiveValues(llvm::Function &F, registers::Parking Wanted);

} // namespace fpsentry

#endif
