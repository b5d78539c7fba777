// Applies registers::Treatments to the PTX that nvcc made of a checked copy.

#ifndef FPSENTRY_TOOL_PTXTREATMENT_H
#define FPSENTRY_TOOL_PTXTREATMENT_H

#include "passes/registers/Fit.h"

namespace fpsentry {

std::string treated(llvm::StringRef Given, const registers::Treatments &All);

} // namespace fpsentry

#endif
