// Hides a loop from LoopInfo's map of blocks. `src/llvm/horizon.rs` says why.
#include "bridge.h"

#include "llvm/Analysis/LoopInfo.h"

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

// Calls `Run` while the blocks of `L` seem to belong to its parent.
void ArgvecWithLoopHidden(ArgvecUnit *Unit, Loop *L, void (*Run)(void *Context), void *Context) {
  LoopInfo &Loops = Unit->get<LoopAnalysis>();
  SmallVector<std::pair<BasicBlock *, Loop *>> Owners;
  for (BasicBlock *Block : L->blocks()) {
    Owners.emplace_back(Block, Loops.getLoopFor(Block));
    Loops.changeLoopFor(Block, L->getParentLoop());
  }
  Run(Context);
  for (auto [Block, Owner] : Owners)
    Loops.changeLoopFor(Block, Owner);
}
}
