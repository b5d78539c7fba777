#include "passes/cpu/Callees.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace fpsentry::cpu {

Callees::Callees(Module &M, const ImageInfo &Info) : Info(Info) {
  SetVector<Function *> Checking = checkingFunctions(M);
  DenseMap<FunctionType *, SmallVector<Function *>> AddressTaken;
  for (Function &F : M)
    if (F.hasAddressTaken())
      AddressTaken[F.getFunctionType()].push_back(&F);
  auto Add = [&](CallBase &Call, Function *Callee) {
    if (Callee->isDeclaration() || Checking.contains(Callee))
      return;
    Targets[&Call].push_back(Callee);
    Calls[Callee].push_back(&Call);
  };
  for (Function &F : M) {
    for (Instruction &I : instructions(F)) {
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || Call->isInlineAsm())
        continue;
      if (Function *Callee = directCallee(*Call))
        Add(*Call, Callee);
      else
        for (Function *Target : AddressTaken[Call->getFunctionType()])
          Add(*Call, Target);
    }
  }
}

ArrayRef<Function *> Callees::of(const CallBase &Call) const {
  auto Found = Targets.find(&Call);
  return Found == Targets.end() ? ArrayRef<Function *>() : Found->second;
}

ArrayRef<CallBase *> Callees::callsOf(const Function &F) const {
  auto Found = Calls.find(&F);
  return Found == Calls.end() ? ArrayRef<CallBase *>() : Found->second;
}

bool Callees::mayLeaveFile(const CallBase &Call) const {
  if (!Info.IsRelocatable || Call.isInlineAsm())
    return false;
  const Function *Callee = directCallee(Call);
  return !Callee || (Callee->isDeclaration() && isLinkable(Callee->getName()));
}

} // namespace fpsentry::cpu
