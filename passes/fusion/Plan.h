// Makes a checked build fuse the products that the plain build does, and no
// others.
//
// Under -ffp-contract=fast a back end fuses a product and a sum that it finds
// in one block, so any pass can decide the matter, and a marker can sway any
// pass. So before markers go in, a copy of the module is optimised by the same
// pipeline and taken through instruction selection. What became of each sum
// there is written into the checked module just before it is lowered:
//
//   %s = call double @llvm.fmuladd.f64(double %a, double %b, double %c)
//
//   %rounded = call double @llvm.arithmetic.fence.f64(double %product)
//   %s = fadd double %rounded, %c

#ifndef FPSENTRY_PASSES_FUSION_PLAN_H
#define FPSENTRY_PASSES_FUSION_PLAN_H

#include "passes/fusion/Rewrite.h"

#include "llvm/Support/CodeGen.h"

namespace llvm {
class PassInstrumentationCallbacks;
class TargetMachine;
} // namespace llvm

namespace fpsentry::fusion {

class Plan {
public:
  /// Has it follow arithmetic through the passes, once it has learnt.
  static void watch(const std::shared_ptr<Plan> &Self,
                    llvm::PassInstrumentationCallbacks &Callbacks);

  /// \p M has no markers yet. \p Optimise is what a plain build does to it.
  void learn(llvm::Module &M, llvm::function_ref<void(llvm::Module &)> Optimise,
             llvm::CodeGenOptLevel Level);

  /// Whether \p I is a sum in a loop whose results depend on which iterations
  /// the vectoriser leaves to the scalar remainder.
  bool dependsOnWidth(llvm::Instruction &I) const;

  /// \p F has no markers any more, and no tests yet. A sum that nothing was
  /// learnt of is fused with a product that stands ready in its block.
  Replacements apply(llvm::Function &F);

  /// Forgets \p M, and takes its own metadata out of it.
  void finish(llvm::Module &M);

private:
  Replacements narrow(llvm::Function &F);

  std::unique_ptr<Origins> Known;
  std::unique_ptr<Decisions> Plain;
  std::shared_ptr<llvm::TargetMachine> Target;
  std::optional<bool> FusesGlobally;
};

} // namespace fpsentry::fusion

#endif
