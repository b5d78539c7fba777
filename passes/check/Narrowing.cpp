#include "passes/check/Narrowing.h"

#include "passes/check/Markers.h"
#include "passes/check/Replay.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/ConstantFold.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace fpsentry {

/// \p V as a value of type \p Narrow, if it is exactly one.
static Value *narrowed(Value *V, Type *Narrow) {
  if (const APFloat *Number = nullptr; match(V, m_APFloat(Number)))
    return ConstantFP::isValueValidForType(Narrow, *Number)
               ? ConstantFoldCastInstruction(Instruction::FPTrunc,
                                             cast<Constant>(V), Narrow)
               : nullptr;
  match(V, m_FPExt(m_Value(V)));
  return V->getType() == Narrow ? V : nullptr;
}

/// The sum that \p Rounding is the only real use of, if a wide type gains it
/// nothing.
static BinaryOperator *needlesslyWideSum(Instruction &Rounding) {
  auto *Sum = dyn_cast<BinaryOperator>(Rounding.getOperand(0));
  Type *Narrow = Rounding.getType();
  return Sum && !Narrow->isVectorTy() &&
                 is_contained({Instruction::FAdd, Instruction::FSub},
                              Sum->getOpcode()) &&
                 Sum->getType()->getFPMantissaWidth() >
                     2 * Narrow->getFPMantissaWidth() &&
                 all_of(Sum->operand_values(),
                        [&](Value *V) { return narrowed(V, Narrow); }) &&
                 all_of(Sum->users(),
                        [&](User *U) { return U == &Rounding || isMarker(*U); })
             ? Sum
             : nullptr;
}

bool narrowSums(const Loop &L, ArrayRef<StoredTable> Tables) {
  bool Changed = false;
  SmallVector<Instruction *> Roundings = instructionsOf(L);
  erase_if(Roundings, [](Instruction *I) { return !isa<FPTruncInst>(I); });
  for (Instruction *Rounding : Roundings) {
    BinaryOperator *Sum = needlesslyWideSum(*Rounding);
    if (!Sum)
      continue;
    SmallVector<Instruction *, 1> Conversions;
    bool IsChecked = false;
    for (User *U : Sum->users())
      if (std::optional<Marker> Found = asMarker(*cast<Instruction>(U))) {
        IsChecked |= Found->Values[0] == Sum;
        if (siteOf(*Found, Tables).Semantics.What == Kind::Narrowing &&
            Found->Values[0] == Rounding)
          Conversions.push_back(cast<Instruction>(U));
      }
    if (!IsChecked)
      continue;
    for (Instruction *Call : Conversions)
      Call->eraseFromParent();
    IRBuilder<> B(Sum);
    B.setFastMathFlags(Sum->getFastMathFlags());
    Type *Narrow = Rounding->getType();
    Value *New =
        B.CreateBinOp(Sum->getOpcode(), narrowed(Sum->getOperand(0), Narrow),
                      narrowed(Sum->getOperand(1), Narrow));
    Rounding->replaceAllUsesWith(New);
    Rounding->eraseFromParent();
    Sum->replaceAllUsesWith(B.CreateFPExt(New, Sum->getType()));
    Sum->eraseFromParent();
    Changed = true;
  }
  return Changed;
}

} // namespace fpsentry
