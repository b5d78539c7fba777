// `float sum; sum += fabs(x)` adds in double and rounds, which gives just what
// adding in float does. InstCombine makes it that, and the vectoriser knows the
// reduction in no other form, but a marker's use of the double prevents it.

#ifndef FPSENTRY_PASSES_CHECK_NARROWING_H
#define FPSENTRY_PASSES_CHECK_NARROWING_H

#include "passes/check/Table.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace fpsentry {

/// Such a sum's marker gets the narrow result, and so has the overflow that was
/// the conversion's.
bool narrowSums(const llvm::Loop &L, llvm::ArrayRef<StoredTable> Tables);

} // namespace fpsentry

#endif
