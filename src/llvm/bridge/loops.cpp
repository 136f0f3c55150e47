// Loops, their metadata and dominance.
#include "bridge.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

extern "C" {
ArgvecText ArgvecLocationFile(DILocation *At) { return At->getFilename(); }
ArgvecList ArgvecLoops(ArgvecUnit *Unit) { return ArgvecList::of(Unit->get<LoopAnalysis>().getLoopsInPreorder()); }
ArgvecList ArgvecInnerLoops(Loop *L) { return ArgvecList::of(L->getSubLoops()); }
Loop *ArgvecLoopOf(ArgvecUnit *Unit, BasicBlock *Block) { return Unit->get<LoopAnalysis>().getLoopFor(Block); }
Loop *ArgvecParentLoop(Loop *L) { return L->getParentLoop(); }
bool ArgvecLoopIsInnermost(Loop *L) { return L->isInnermost(); }
BasicBlock *ArgvecLoopBlock(Loop *L, size_t Index) {
  return Index < L->getNumBlocks() ? L->getBlocks()[Index] : nullptr;
}
bool ArgvecLoopContains(Loop *L, BasicBlock *Block) { return L->contains(Block); }
BasicBlock *ArgvecLoopHeader(Loop *L) { return L->getHeader(); }
BasicBlock *ArgvecLoopLatch(Loop *L) { return L->getLoopLatch(); }
BasicBlock *ArgvecLoopPreheader(Loop *L) { return L->getLoopPreheader(); }
DILocation *ArgvecLoopLocation(Loop *L) { return L->getStartLoc().get(); }

// In reverse post-order.
ArgvecList ArgvecLoopBlocks(ArgvecUnit *Unit, Loop *L) {
  LoopBlocksRPO Order(L);
  Order.perform(&Unit->get<LoopAnalysis>());
  return ArgvecList::of(Order);
}

bool ArgvecIsReachable(ArgvecUnit *Unit, BasicBlock *Block) {
  return Block->isEntryBlock() || Unit->get<DominatorTreeAnalysis>().isReachableFromEntry(Block);
}

bool ArgvecDominates(ArgvecUnit *Unit, Value *Definition, Instruction *User) {
  return Unit->get<DominatorTreeAnalysis>().dominates(Definition, User);
}

BasicBlock *ArgvecImmediateDominator(ArgvecUnit *Unit, BasicBlock *Block) {
  DomTreeNode *Node = Unit->get<DominatorTreeAnalysis>().getNode(Block);
  return Node && Node->getIDom() ? Node->getIDom()->getBlock() : nullptr;
}

// A property without a value counts as 1.
bool ArgvecLoopProperty(Loop *L, ArgvecText Name, uint64_t *Out) {
  MDNode *Property = findOptionMDForLoop(L, Name.ref());
  if (!Property)
    return false;
  auto *Number = Property->getNumOperands() > 1 ? mdconst::dyn_extract<ConstantInt>(Property->getOperand(1)) : nullptr;
  *Out = Number ? Number->getLimitedValue() : 1;
  return true;
}

void ArgvecAddLoopProperty(Instruction *BackEdge, ArgvecText Name, Value *Number) {
  LLVMContext &Context = BackEdge->getContext();
  SmallVector<Metadata *, 2> Property{MDString::get(Context, Name.ref())};
  if (Number)
    Property.push_back(ValueAsMetadata::get(Number));
  BackEdge->setMetadata(LLVMContext::MD_loop,
                        makePostTransformationMetadata(Context, BackEdge->getMetadata(LLVMContext::MD_loop), {},
                                                       {MDNode::get(Context, Property)}));
}

// Gives the loop a preheader, dedicated exits and LCSSA form where that is possible. Analyses stay valid.
void ArgvecSimplifyLoop(ArgvecUnit *Unit, Loop *L) {
  DominatorTree &Dominators = Unit->get<DominatorTreeAnalysis>();
  LoopInfo &Loops = Unit->get<LoopAnalysis>();
  if (!L->getLoopPreheader())
    InsertPreheaderForLoop(L, &Dominators, &Loops, nullptr, false);
  formDedicatedExitBlocks(L, &Dominators, &Loops, nullptr, false);
  formLCSSARecursively(*L, Dominators, &Loops, &Unit->get<ScalarEvolutionAnalysis>());
}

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
