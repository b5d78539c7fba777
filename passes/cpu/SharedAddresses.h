// Follows the addresses of shared variables through a device module.

#ifndef FPSENTRY_PASSES_CPU_SHAREDADDRESSES_H
#define FPSENTRY_PASSES_CPU_SHAREDADDRESSES_H

#include "passes/cpu/Callees.h"

#include "llvm/ADT/IntEqClasses.h"

#include <optional>

namespace fpsentry::cpu {

/// A points-to analysis that ignores the order of instructions and the context
/// of calls. Variables that one value may point into become one region.
class SharedAddresses {
public:
  using Region = unsigned;

  SharedAddresses(llvm::Module &M, const Callees &Calls);

  /// The region that \p Address may point into. It may also point elsewhere.
  std::optional<Region> regionOf(const llvm::Value *Address) const;
  /// The region whose addresses are kept in memory or known to other files.
  std::optional<Region> escaped() const { return regionOf(Memory); }

private:
  /// Stands for all that is stored anywhere but in a plain local variable.
  static constexpr const llvm::Value *Memory = nullptr;

  Region addRegion();
  void reach(const llvm::Value *V, Region R);
  void follow(const llvm::Use &U, Region R);
  void followMemory(llvm::Module &M, Region R);

  const Callees &Calls;
  llvm::IntEqClasses Regions;
  unsigned RegionCount = 0;
  llvm::DenseMap<const llvm::Value *, Region> Reached;
  llvm::SmallVector<const llvm::Value *> Worklist;
};

} // namespace fpsentry::cpu

#endif
