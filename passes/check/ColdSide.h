// The cold side of a check: it stores a run's values in a buffer on the stack,
// and hands that to the runtime.

#ifndef FPSENTRY_PASSES_CHECK_COLDSIDE_H
#define FPSENTRY_PASSES_CHECK_COLDSIDE_H

#include "passes/check/Recompute.h"

namespace llvm {
class AllocaInst;
class Constant;
} // namespace llvm

namespace fpsentry {

/// One for each function, whose runs share a buffer.
class ColdSide {
public:
  explicit ColdSide(const StandIns &Values) : Values(Values) {}

  /// Branches to the cold side of \p R, at its end, if \p Fires.
  void emit(const Run &R, llvm::Value *Fires, llvm::Constant *Unit);

private:
  void addBuffer(llvm::Function &F);

  const StandIns &Values;
  llvm::AllocaInst *Buffer = nullptr;
  uint32_t BufferSize = 0;
};

} // namespace fpsentry

#endif
