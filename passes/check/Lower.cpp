#include "passes/check/Lower.h"

#include "passes/check/ColdSide.h"
#include "passes/check/GridTable.h"
#include "passes/check/InlineTest.h"
#include "passes/check/Launches.h"
#include "passes/check/Markers.h"
#include "passes/check/Registers.h"
#include "passes/check/Runtime.h"
#include "passes/check/StandIns.h"
#include "passes/check/TrapSetup.h"
#include "passes/fusion/Plan.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace fpsentry {

static void replaceValues(Step &S, const fusion::Replacements &Sums) {
  for (Value *&V : concat<Value *>(S.Operands, MutableArrayRef(S.Result),
                                   MutableArrayRef(S.Sum)))
    if (Value *New = Sums.lookup(V))
      V = New;
}

static void lowerFunction(Function &F, ArrayRef<StoredTable> Tables,
                          ArrayRef<Constant *> Units, fusion::Plan &Fusion) {
  restoreMarkers(F);
  StandIns Values;
  std::vector<Run> Runs = takeRuns(to_vector(make_pointer_range(F)), Tables,
                                   Values, /*HasColdSide=*/true);
  fusion::Replacements Sums = Fusion.apply(F);
  for (Run &R : Runs)
    for (Step &S : R.Steps)
      replaceValues(S, Sums);
  ColdSide Cold(Values);
  // From the end, so that each split moves few instructions.
  for (const Run &R : reverse(Runs)) {
    Value *Fires = emitTest(R, Values);
    if (Fires != ConstantInt::getFalse(F.getContext()))
      Cold.emit(R, Fires, Units[R.Table - Tables.data()]);
    R.End->eraseFromParent();
  }
  Values.eraseUnused();
}

static void lower(Module &M, fusion::Plan &Fusion) {
  std::vector<StoredTable> Tables = pendingTables(M);
  SmallVector<Constant *> Units = map_to_vector(
      Tables, [&](const StoredTable &Table) { return addUnit(M, Table); });
  for (Function &F : M)
    lowerFunction(F, Tables, Units, Fusion);
  Fusion.finish(M);
  clearPendingTables(M);
  removeMarkerDeclarations(M);
  if (isDevice(M)) {
    fillGridTable(M);
    linkDeviceRuntime(M);
  } else {
    hookCudaCalls(M);
    hookTrapSetup(M);
  }
}

bool lowerModule(Module &M, fusion::Plan &Fusion, RegisterFit &Registers) {
  if (pendingTables(M).empty())
    return false;
  if (!isDevice(M)) {
    lower(M, Fusion);
    return true;
  }
  Registers.lower(M, [&](Module &Given) {
    // What was learnt is tied to the instructions of M.
    fusion::Plan Usual;
    lower(Given, &Given == &M ? Fusion : Usual);
  });
  return true;
}

} // namespace fpsentry
