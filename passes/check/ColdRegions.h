// Finds the cold sides of a device function again, after it is lowered.

#ifndef FPSENTRY_PASSES_CHECK_COLDREGIONS_H
#define FPSENTRY_PASSES_CHECK_COLDREGIONS_H

#include "llvm/ADT/SmallVector.h"

#include <vector>

namespace llvm {
class AllocaInst;
class BasicBlock;
class Function;
class Instruction;
} // namespace llvm

namespace fpsentry {

/// Hot branches to the first of Blocks or to Join, and Blocks lead to Join.
/// Nothing that they define is used outside them.
struct ColdRegion {
  llvm::BasicBlock *Hot, *Join;
  llvm::SmallVector<llvm::BasicBlock *, 2> Blocks;
};

void tagColdBranch(llvm::Instruction &Branch);
void tagColdBuffer(llvm::AllocaInst &Buffer);

std::vector<ColdRegion> coldRegionsOf(llvm::Function &F);

/// Makes a function of each cold side, so that the frame of \p F has no buffer.
void outlineColdRegions(llvm::Function &F);

} // namespace fpsentry

#endif
