// The edits that free instructions or blocks.
#include "bridge.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/Mem2Reg.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

extern "C" {
void ArgvecDetach(Instruction *I) {
  I->removeFromParent();
  I->dropAllReferences();
}

void ArgvecDelete(Instruction *Detached) {
  if (!Detached->getType()->isVoidTy())
    Detached->replaceAllUsesWith(PoisonValue::get(Detached->getType()));
  Detached->deleteValue();
}

void ArgvecDeleteUnused(ArrayRef<Value *> Values) {
  SmallVector<WeakTrackingVH> Handles;
  for (Value *V : Values)
    if (isa<Instruction>(V))
      Handles.emplace_back(V);
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Handles);
}

bool ArgvecIsPromotable(AllocaInst *Slot) { return isAllocaPromotable(Slot); }

void ArgvecPromoteSlots(ArgvecUnit *Unit) {
  Unit->Analyses.invalidate(Unit->F, PreservedAnalyses::none());
  PromotePass().run(Unit->F, Unit->Analyses);
}

// Turns a slot that is only loaded and stored into SSA values, in time that depends on its uses alone.
void ArgvecPromote(AllocaInst *Slot) {
  SmallVector<Instruction *> Accesses;
  for (User *Access : Slot->users())
    Accesses.push_back(cast<Instruction>(Access));
  SSAUpdater Updater;
  LoadAndStorePromoter(SmallVector<const Instruction *>(Accesses.begin(), Accesses.end()), Updater, Slot->getName())
      .run(Accesses);
  Slot->eraseFromParent();
}

void ArgvecDeleteDeadBlocks(ArrayRef<BasicBlock *> Blocks) {
  DeleteDeadBlocks(Blocks, nullptr, /*KeepOneInputPHIs=*/true);
}
bool ArgvecMergeIntoPredecessor(BasicBlock *Block) { return MergeBlockIntoPredecessor(Block); }
void ArgvecFoldTerminator(BasicBlock *Block) { ConstantFoldTerminator(Block); }
void ArgvecSimplifyBlock(BasicBlock *Block) { SimplifyInstructionsInBlock(Block); }
}
