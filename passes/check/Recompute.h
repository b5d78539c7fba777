// Gets a run's values on the cold side by loading and computing them again.
// Keeping them for it would take registers from the hot side.

#ifndef FPSENTRY_PASSES_CHECK_RECOMPUTE_H
#define FPSENTRY_PASSES_CHECK_RECOMPUTE_H

#include "passes/check/Runs.h"

#include "llvm/ADT/DenseSet.h"

namespace fpsentry {

bool isCheapToRepeat(const llvm::Instruction &I);

class Recomputer {
public:
  /// \p Hot is the block that ends in the run's test.
  Recomputer(llvm::IRBuilderBase &B, llvm::BasicBlock &Hot,
             const StandIns &Values);

  llvm::Value *valueOf(llvm::Value *V);
  /// Starts afresh, so that nothing computed so far has to be kept.
  void forget() { Copies.clear(); }

private:
  llvm::Instruction *copy(llvm::Instruction &I);

  llvm::IRBuilderBase &B;
  llvm::DenseSet<const llvm::Value *> Repeatable;
  llvm::DenseMap<const llvm::Value *, llvm::Value *> Copies;
};

} // namespace fpsentry

#endif
