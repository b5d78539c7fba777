#include "passes/check/Lower.h"

#include "passes/check/ColdSide.h"
#include "passes/check/CostlySelects.h"
#include "passes/check/GridTable.h"
#include "passes/check/InlineTest.h"
#include "passes/check/Launches.h"
#include "passes/check/Markers.h"
#include "passes/check/Registers.h"
#include "passes/check/Runtime.h"
#include "passes/check/StandIns.h"
#include "passes/check/TrapSetup.h"
#include "passes/common/Fusion.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace fpsentry {

/// Brings a value that has one use, and what it negates, to that use.
static bool moveToUse(Value &V) {
  auto &I = cast<Instruction>(V);
  if (!I.hasOneUse())
    return false;
  I.moveBefore(*I.user_back()->getParent(), I.user_back()->getIterator());
  return !isa<UnaryOperator>(I) || moveToUse(*I.getOperand(0));
}

/// A back end fuses within a block only, and a test may have come between a
/// product and its sum.
static void restore(Function &F, const Fusions &Before, bool IsDevice) {
  for (auto [Sum, Index] : Before)
    if (asFusableProduct(Sum->getOperand(Index))->getParent() !=
        Sum->getParent())
      moveToUse(*Sum->getOperand(Index));
  if (!IsDevice)
    return;
  // Fusing one pair takes a use from its product, which can sway any other.
  Fusions Now = fusionsIn(F, IsDevice);
  if (any_of(Before, [&](auto Pair) {
        return !Now.contains(Pair.first) || Now[Pair.first] != Pair.second;
      }))
    fuse(Before);
}

static void lowerFunction(Function &F, ArrayRef<StoredTable> Tables,
                          ArrayRef<Constant *> Units) {
  if (none_of(instructions(F), isMarker))
    return;
  bool IsDevice = isDevice(*F.getParent());
  restoreMarkers(F);
  if (!IsDevice)
    fenceAtCostlySelects(F);
  StandIns Values;
  std::vector<Run> Runs = takeRuns(to_vector(make_pointer_range(F)), Tables,
                                   Values, /*HasColdSide=*/true);
  Fusions Before = fusionsIn(F, IsDevice);
  ColdSide Cold(Values, Before);
  // From the end, so that each split moves few instructions.
  for (const Run &R : reverse(Runs)) {
    Value *Fires = emitTest(R, Values);
    if (Fires != ConstantInt::getFalse(F.getContext()))
      Cold.emit(R, Fires, Units[R.Table - Tables.data()]);
    R.End->eraseFromParent();
  }
  Values.eraseUnused();
  restore(F, Before, IsDevice);
}

bool lowerModule(Module &M) {
  std::vector<StoredTable> Tables = pendingTables(M);
  if (Tables.empty())
    return false;
  SmallVector<Constant *> Units = map_to_vector(
      Tables, [&](const StoredTable &Table) { return addUnit(M, Table); });
  bool IsDevice = isDevice(M);
  if (IsDevice)
    limitRegisters(M, /*IsRelocatable=*/!relocatableName(M).empty());
  for (Function &F : M)
    lowerFunction(F, Tables, Units);
  clearPendingTables(M);
  removeMarkerDeclarations(M);
  if (IsDevice) {
    fillGridTable(M);
    linkDeviceRuntime(M);
  } else {
    hookCudaCalls(M);
    hookTrapSetup(M);
  }
  return true;
}

} // namespace fpsentry
