// The call graph of a device module, with calls through pointers and, in
// relocatable code, those that cross files.

#ifndef FPSENTRY_PASSES_CPU_CALLEES_H
#define FPSENTRY_PASSES_CPU_CALLEES_H

#include "passes/cpu/Steps.h"

namespace fpsentry::cpu {

/// Leaves out fpsentry's own device runtime.
class Callees {
public:
  Callees(llvm::Module &M, const ImageInfo &Info);

  /// The functions defined here that \p Call may run.
  llvm::ArrayRef<llvm::Function *> of(const llvm::CallBase &Call) const;
  llvm::ArrayRef<llvm::CallBase *> callsOf(const llvm::Function &F) const;

  bool isRelocatable() const { return Info.IsRelocatable; }
  bool mayLeaveFile(const llvm::CallBase &Call) const;
  bool isCalledFromOutside(const llvm::Function &F) const {
    return Info.isCalledFromOutside(F);
  }

private:
  const ImageInfo &Info;
  llvm::DenseMap<const llvm::CallBase *, llvm::SmallVector<llvm::Function *, 1>>
      Targets;
  llvm::DenseMap<const llvm::Function *, llvm::SmallVector<llvm::CallBase *, 1>>
      Calls;
};

} // namespace fpsentry::cpu

#endif
