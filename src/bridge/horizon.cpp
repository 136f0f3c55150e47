// Gives a loop a second entry for a while. `src/llvm/horizon.rs` says why.
#include "bridge.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

extern "C" {
// The loop that scalar evolution passes after `Skipped` others, as it climbs from `L` in search of guards.
Loop *ArgvecLoopBefore(ArgvecUnit *Unit, Loop *L, unsigned Skipped) {
  LoopInfo &Loops = Unit->get<LoopAnalysis>();
  for (BasicBlock *Block = L->getLoopPredecessor(); Block;) {
    if (BasicBlock *Only = Block->getSinglePredecessor()) {
      Block = Only;
      continue;
    }
    Loop *Passed = Loops.getLoopFor(Block);
    if (!Passed || (!Passed->contains(L) && Skipped-- == 0))
      return Passed;
    Block = Passed->getLoopPredecessor();
  }
  return nullptr;
}

// Calls `Run` while an unreachable block leads into `L` too, with the same start values.
void ArgvecWithSecondEntry(ArgvecUnit *Unit, Loop *L, ArgvecClosure Run) {
  BasicBlock *Header = L->getHeader();
  BasicBlock *First = L->getLoopPredecessor();
  if (!First || Header->isEHPad())
    return Run(Unit);
  BasicBlock *Second = BasicBlock::Create(Header->getContext(), "", Header->getParent());
  IRBuilder<>(Second).CreateBr(Header);
  for (PHINode &Phi : Header->phis())
    Phi.addIncoming(Phi.getIncomingValueForBlock(First), Second);
  Run(Unit);
  for (PHINode &Phi : Header->phis())
    Phi.removeIncomingValue(Second);
  // The one analysis that records unreachable blocks; block frequencies may have computed it meanwhile.
  if (Unit->Analyses.getCachedResult<PostDominatorTreeAnalysis>(Unit->F)) {
    PreservedAnalyses Kept = PreservedAnalyses::all();
    Kept.abandon<PostDominatorTreeAnalysis>();
    Unit->Analyses.invalidate(Unit->F, Kept);
  }
  Second->eraseFromParent();
}
}
