// Values that checks use in place of the program's own.
//
// A product that is fused into its sum has no result of its own, and ptxas goes
// by a product's uses when it fuses more. So a check never uses such a product.
// It multiplies again, behind a fence that keeps the two from being merged.

#ifndef FPSENTRY_PASSES_CHECK_STANDINS_H
#define FPSENTRY_PASSES_CHECK_STANDINS_H

#include "fpsentry/Formats.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/ValueHandle.h"

namespace llvm {
class Instruction;
} // namespace llvm

namespace fpsentry {

class StandIns {
public:
  /// Stand-ins are shared within a run, and no further.
  void startRun() { Products.clear(); }
  void placeBefore(llvm::Instruction &I) { Position = &I; }

  /// \p V, or what stands in for it.
  llvm::Value *of(llvm::Value *V);
  /// \p Original is the program's own product, if the caller has it.
  llvm::Value *product(llvm::Value *A, llvm::Value *B,
                       llvm::Instruction *Original = nullptr);
  llvm::Value *sum(llvm::Value *A, llvm::Value *B, Format Type);

  /// If \p V stands in for a product that has one use, that use.
  const llvm::Value *onlyUseOf(const llvm::Value *V) const;
  bool isStandIn(llvm::Value *V) const;

  /// Erases the values that have stand-ins and that only markers had used.
  void eraseReplaced();
  /// Once the checks are in, erases the stand-ins that no test uses.
  void eraseUnused();

private:
  llvm::Value *originalOf(llvm::Value *V) const;

  llvm::Instruction *Position = nullptr;
  llvm::DenseMap<std::pair<llvm::Value *, llvm::Value *>, llvm::Value *>
      Products;
  llvm::DenseMap<const llvm::Value *, llvm::WeakVH> Originals, UpToSign;
  llvm::SetVector<llvm::Instruction *> Made;
};

} // namespace fpsentry

#endif
