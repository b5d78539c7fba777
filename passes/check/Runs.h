// Groups markers into runs: operations in a straight line, which share one
// branch.

#ifndef FPSENTRY_PASSES_CHECK_RUNS_H
#define FPSENTRY_PASSES_CHECK_RUNS_H

#include "passes/check/Table.h"

namespace llvm {
class BasicBlock;
} // namespace llvm

namespace fpsentry {

/// One execution of a site, in one lane or several.
struct Step {
  const Site *Where;
  uint32_t SiteIndex;
  llvm::SmallVector<llvm::Value *, MaxOperands> Operands;
  /// Null for a comparison or a cast.
  llvm::Value *Result = nullptr;
  /// Null if every lane was executed.
  llvm::Value *Mask = nullptr;
  /// For a product that may be fused, the result of the only sum that uses it.
  llvm::Value *Sum = nullptr;
};

struct Run {
  const StoredTable *Table;
  llvm::SmallVector<Step> Steps;
  /// A placeholder where the test goes, for the caller to erase.
  llvm::Instruction *End = nullptr;
};

class StandIns;

/// Whether no run goes on past \p I: it ends one, or must follow its test.
bool separatesRuns(const llvm::Instruction &I);

/// The value whose NaN or infinity \p V has too.
llvm::Value *sourceOf(llvm::Value *V);

/// The operands whose NaN or infinity is sure to make the result one as well.
llvm::ArrayRef<llvm::Value *> passedOn(const Step &S, const SiteTable &Table);

/// Forbids later passes and the back end to reassociate. A cold side or a
/// replay could not tell in which order they had added.
void pinOrder(llvm::BasicBlock &Block);

/// Takes the markers out of \p Blocks, and pins their order.
std::vector<Run> takeRuns(llvm::ArrayRef<llvm::BasicBlock *> Blocks,
                          llvm::ArrayRef<StoredTable> Tables, StandIns &Values,
                          bool HasColdSide);

} // namespace fpsentry

#endif
