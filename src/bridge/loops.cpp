// LoopInfo, loop metadata and the utilities that bring a loop into canonical form.
#include "bridge.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

extern "C" {
void ArgvecLoops(ArgvecUnit *Unit, ArgvecList Out) { Out.extend(Unit->get<LoopAnalysis>().getLoopsInPreorder()); }
bool ArgvecLoopIsInnermost(Loop *L) { return L->isInnermost(); }
void ArgvecInnerLoops(Loop *L, ArgvecList Out) { Out.extend(L->getSubLoops()); }
BasicBlock *ArgvecLoopBlock(Loop *L, size_t Index) {
  return Index < L->getNumBlocks() ? L->getBlocks()[Index] : nullptr;
}
bool ArgvecLoopContains(Loop *L, BasicBlock *Block) { return L->contains(Block); }
BasicBlock *ArgvecLoopHeader(Loop *L) { return L->getHeader(); }
BasicBlock *ArgvecLoopLatch(Loop *L) { return L->getLoopLatch(); }
BasicBlock *ArgvecLoopPreheader(Loop *L) { return L->getLoopPreheader(); }
DILocation *ArgvecLoopLocation(Loop *L) { return L->getStartLoc().get(); }

// In reverse post-order.
void ArgvecLoopBlocks(ArgvecUnit *Unit, Loop *L, ArgvecList Out) {
  LoopBlocksRPO Order(L);
  Order.perform(&Unit->get<LoopAnalysis>());
  Out.extend(Order);
}

BasicBlock *ArgvecOnlyPredecessor(BasicBlock *Block) { return Block->getSinglePredecessor(); }

BasicBlock *ArgvecImmediateDominator(ArgvecUnit *Unit, BasicBlock *Block) {
  DomTreeNode *Parent = Unit->get<DominatorTreeAnalysis>().getNode(Block)->getIDom();
  return Parent ? Parent->getBlock() : nullptr;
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

void ArgvecAddLoopProperty(Instruction *BackEdge, ArgvecText Name, const uint32_t *Number) {
  LLVMContext &Context = BackEdge->getContext();
  SmallVector<Metadata *, 2> Property{MDString::get(Context, Name.ref())};
  if (Number)
    Property.push_back(ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(Context), *Number)));
  BackEdge->setMetadata(LLVMContext::MD_loop,
                        makePostTransformationMetadata(Context, BackEdge->getMetadata(LLVMContext::MD_loop), {},
                                                       {MDNode::get(Context, Property)}));
}

// Returns a new block that the `Latches` go through to `Header`, and that has taken over their loop metadata.
BasicBlock *ArgvecJoinBackEdges(BasicBlock *Header, BasicBlock **Latches, size_t Count) {
  BasicBlock *Joined = SplitBlockPredecessors(Header, ArrayRef(Latches, Count), ".latch");
  for (BasicBlock *Latch : ArrayRef(Latches, Count)) {
    if (MDNode *Properties = Latch->getTerminator()->getMetadata(LLVMContext::MD_loop))
      Joined->getTerminator()->setMetadata(LLVMContext::MD_loop, Properties);
    Latch->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
  }
  return Joined;
}

// Gives the loop a preheader, dedicated exits and LCSSA form where that is possible. Analyses stay valid.
void ArgvecCanonicalizeLoop(ArgvecUnit *Unit, Loop *L) {
  DominatorTree &Dominators = Unit->get<DominatorTreeAnalysis>();
  LoopInfo &Loops = Unit->get<LoopAnalysis>();
  if (!L->getLoopPreheader())
    InsertPreheaderForLoop(L, &Dominators, &Loops, nullptr, false);
  formDedicatedExitBlocks(L, &Dominators, &Loops, nullptr, false);
  formLCSSA(*L, Dominators, &Loops, &Unit->get<ScalarEvolutionAnalysis>());
}
}
