#include "passes/cpu/SharedAddresses.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Operator.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace fpsentry::cpu {

/// Inline PTX keeps a shared address in 32 bits.
static bool mayHoldAddress(const Type *T) {
  if (T->isAggregateType() || T->isVectorTy())
    return any_of(T->subtypes(), mayHoldAddress);
  return T->isPointerTy() || T->isIntegerTy(32) || T->isIntegerTy(64);
}

/// At -O0 each pointer lives in one of these.
static bool isPlainLocal(const Value *Address) {
  const auto *Slot = dyn_cast<AllocaInst>(Address);
  return Slot && isAllocaPromotable(Slot);
}

SharedAddresses::SharedAddresses(Module &M, const Callees &Calls)
    : Calls(Calls) {
  // All dynamic shared variables are the same memory.
  Region Dynamic = addRegion();
  if (Calls.isRelocatable())
    reach(Memory, Dynamic);
  for (GlobalVariable &Variable : M.globals())
    if (isSharedVariable(Variable))
      reach(&Variable, Variable.hasLocalLinkage() ? addRegion() : Dynamic);
  while (!Worklist.empty()) {
    const Value *V = Worklist.pop_back_val();
    Region R = Reached.lookup(V);
    if (V == Memory)
      followMemory(M, R);
    else
      for (const Use &U : V->uses())
        follow(U, R);
  }
  Regions.compress();
}

std::optional<SharedAddresses::Region>
SharedAddresses::regionOf(const Value *Address) const {
  auto Found = Reached.find(Address);
  if (Found == Reached.end())
    return std::nullopt;
  return Regions[Found->second];
}

SharedAddresses::Region SharedAddresses::addRegion() {
  Regions.grow(RegionCount + 1);
  return RegionCount++;
}

void SharedAddresses::reach(const Value *V, Region R) {
  if (V != Memory && !mayHoldAddress(V->getType()))
    return;
  if (auto [Entry, IsNew] = Reached.try_emplace(V, R); IsNew)
    Worklist.push_back(V);
  else
    Regions.join(Entry->second, R);
}

void SharedAddresses::follow(const Use &U, Region R) {
  const User *To = U.getUser();
  if (const auto *Store = dyn_cast<StoreInst>(To)) {
    if (U.getOperandNo() == StoreInst::getPointerOperandIndex())
      return;
    if (!isPlainLocal(Store->getPointerOperand()))
      return reach(Memory, R);
    for (const User *Access : Store->getPointerOperand()->users())
      if (isa<LoadInst>(Access))
        reach(Access, R);
  } else if (const auto *Return = dyn_cast<ReturnInst>(To)) {
    for (const CallBase *Call : Calls.callsOf(*Return->getFunction()))
      reach(Call, R);
    if (Calls.isCalledFromOutside(*Return->getFunction()))
      reach(Memory, R);
  } else if (const auto *Call = dyn_cast<CallBase>(To)) {
    if (!Call->isArgOperand(&U))
      return;
    for (const Function *Callee : Calls.of(*Call))
      if (U.getOperandNo() < Callee->arg_size())
        reach(Callee->getArg(U.getOperandNo()), R);
    if (Calls.mayLeaveFile(*Call))
      reach(Memory, R);
    else if (Calls.of(*Call).empty())
      reach(Call, R);
  } else if (!isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(To) &&
             (!isa<GEPOperator>(To) || U.getOperandNo() == 0)) {
    reach(To, R);
  }
}

void SharedAddresses::followMemory(Module &M, Region R) {
  for (Function &F : M) {
    if (Calls.isCalledFromOutside(F))
      for (const Argument &Parameter : F.args())
        reach(&Parameter, R);
    for (const Instruction &I : instructions(F)) {
      const auto *Load = dyn_cast<LoadInst>(&I);
      const auto *Call = dyn_cast<CallBase>(&I);
      if ((Load && !isPlainLocal(Load->getPointerOperand())) ||
          (Call && Calls.mayLeaveFile(*Call)))
        reach(&I, R);
    }
  }
}

} // namespace fpsentry::cpu
