// Facts about straight-line code, and edits of it.
#include "bridge.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

extern "C" {
Value *ArgvecStripOffset(ArgvecUnit *Unit, Value *Pointer, int64_t *Bytes) {
  const DataLayout &Layout = Unit->F.getDataLayout();
  APInt Offset(Layout.getIndexTypeSizeInBits(Pointer->getType()), 0);
  Value *Base = Pointer->stripAndAccumulateConstantOffsets(Layout, Offset, /*AllowNonInbounds=*/true);
  *Bytes = Offset.sextOrTrunc(64).getSExtValue();
  return Base;
}

bool ArgvecIsCommutative(Instruction *I) { return I->isCommutative(); }
MDNode *ArgvecMetadata(Instruction *I, ArgvecText Kind) { return I->getMetadata(Kind.ref()); }
void ArgvecMark(Instruction *I, ArgvecText Kind) { I->setMetadata(Kind.ref(), MDNode::get(I->getContext(), {})); }

void ArgvecMergeTypeTags(Instruction *Wide, Instruction **Parts, size_t Count) {
  MDNode *Tag = Parts[0]->getMetadata(LLVMContext::MD_tbaa);
  for (Instruction *Part : ArrayRef(Parts, Count))
    Tag = MDNode::getMostGenericTBAA(Tag, Part->getMetadata(LLVMContext::MD_tbaa));
  Wide->setMetadata(LLVMContext::MD_tbaa, Tag);
}

Constant *ArgvecFoldWith(Instruction *I, Constant **Operands, size_t Count) {
  return ConstantFoldInstOperands(I, ArrayRef(Operands, Count), I->getDataLayout());
}

Loop *ArgvecLoopOf(ArgvecUnit *Unit, BasicBlock *Block) { return Unit->get<LoopAnalysis>().getLoopFor(Block); }
Loop *ArgvecParentLoop(Loop *L) { return L->getParentLoop(); }

bool ArgvecIsReachable(ArgvecUnit *Unit, BasicBlock *Block) {
  return Block->isEntryBlock() || Unit->get<DominatorTreeAnalysis>().isReachableFromEntry(Block);
}

bool ArgvecDominates(ArgvecUnit *Unit, Value *Definition, Instruction *User) {
  return Unit->get<DominatorTreeAnalysis>().dominates(Definition, User);
}

void ArgvecInvalidate(ArgvecUnit *Unit) { Unit->Analyses.invalidate(Unit->F, PreservedAnalyses::none()); }

// Inserts `if (Condition) {} else {}` and lists the jumps that end the two arms. The first arm is the rare one.
void ArgvecFork(Value *Condition, Instruction *Before, ArgvecList Jumps) {
  Instruction *Rare = nullptr;
  Instruction *Usual = nullptr;
  MDNode *Weights = MDBuilder(Before->getContext()).createUnlikelyBranchWeights();
  SplitBlockAndInsertIfThenElse(Condition, Before->getIterator(), &Rare, &Usual, Weights);
  Jumps.extend(ArrayRef<Instruction *>{Rare, Usual});
}

Instruction *ArgvecCopyBefore(Instruction *I, Instruction *Before) {
  Instruction *Copy = I->clone();
  Copy->insertInto(Before->getParent(), Before->getIterator());
  return Copy;
}

void ArgvecDeleteUnused(Value **Values, size_t Count) {
  SmallVector<WeakTrackingVH> Handles;
  for (Value *V : ArrayRef(Values, Count))
    if (isa<Instruction>(V))
      Handles.emplace_back(V);
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Handles);
}

GlobalVariable *ArgvecConstantTable(BasicBlock *User, Constant **Entries, size_t Count) {
  ArrayType *Ty = ArrayType::get(Entries[0]->getType(), Count);
  auto *Table = new GlobalVariable(*User->getModule(), Ty, /*isConstant=*/true, GlobalValue::PrivateLinkage,
                                   ConstantArray::get(Ty, ArrayRef(Entries, Count)), "argvec.table");
  Table->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  return Table;
}
}
