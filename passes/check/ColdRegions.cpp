#include "passes/check/ColdRegions.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;

namespace fpsentry {

static constexpr StringLiteral ColdMetadata = "fpsentry.cold";

static void tag(Instruction &I) {
  I.setMetadata(ColdMetadata, MDNode::get(I.getContext(), {}));
}

void tagColdBranch(Instruction &Branch) { tag(Branch); }
void tagColdBuffer(AllocaInst &Buffer) { tag(Buffer); }

std::vector<ColdRegion> coldRegionsOf(Function &F) {
  std::vector<ColdRegion> All;
  for (BasicBlock &Hot : F) {
    Instruction &Branch = Hot.back();
    if (!Branch.hasMetadata(ColdMetadata))
      continue;
    ColdRegion Region{&Hot, Branch.getSuccessor(1), {Branch.getSuccessor(0)}};
    for (size_t Next = 0; Next < Region.Blocks.size(); ++Next)
      for (BasicBlock *Block : successors(Region.Blocks[Next]))
        if (Block != Region.Join && !is_contained(Region.Blocks, Block))
          Region.Blocks.push_back(Block);
    All.push_back(std::move(Region));
  }
  return All;
}

void outlineColdRegions(Function &F) {
  auto Found = find_if(F.front(), [](const Instruction &I) {
    return isa<AllocaInst>(I) && I.hasMetadata(ColdMetadata);
  });
  if (Found == F.front().end())
    return;
  Instruction &Buffer = *Found;
  CodeExtractorAnalysisCache Cache(F);
  for (const ColdRegion &Region : coldRegionsOf(F)) {
    BasicBlock &First = *Region.Blocks.front();
    Instruction *Own = Buffer.clone();
    Own->insertInto(&First, First.begin());
    Buffer.replaceUsesWithIf(Own, [&](Use &U) {
      return is_contained(Region.Blocks,
                          cast<Instruction>(U.getUser())->getParent());
    });
    if (Function *Outlined =
            CodeExtractor(Region.Blocks, nullptr, false, nullptr, nullptr,
                          nullptr, false, /*AllowAlloca=*/true)
                .extractCodeRegion(Cache)) {
      Outlined->setName("__fpsentry_cold");
      Outlined->removeFnAttr(Attribute::AlwaysInline);
      Outlined->addFnAttr(Attribute::NoInline);
    }
    BasicBlock &Entry = Own->getFunction()->front();
    Own->moveBefore(Entry, Entry.begin());
  }
  Buffer.eraseFromParent();
}

} // namespace fpsentry
