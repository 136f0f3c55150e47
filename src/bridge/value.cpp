// Facts about values, and edits, that LLVM's C API lacks.
#include "bridge.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

extern "C" {
bool ArgvecConstantBits(Value *V, uint64_t *Bits) {
  APInt Wide;
  if (V->getType()->isVectorTy())
    return false;
  if (auto *Integer = dyn_cast<ConstantInt>(V))
    Wide = Integer->getValue();
  else if (auto *Float = dyn_cast<ConstantFP>(V))
    Wide = Float->getValueAPF().bitcastToAPInt();
  else
    return false;
  *Bits = Wide.getLimitedValue();
  return Wide.getBitWidth() <= 64;
}

Value *ArgvecSplatValue(Value *V) { return getSplatValue(V); }
bool ArgvecHasSideEffects(Instruction *I) { return I->mayHaveSideEffects(); }
bool ArgvecReadsMemory(Instruction *I) { return I->mayReadFromMemory(); }
bool ArgvecIsVolatileOrAtomic(Instruction *I) { return I->isVolatile() || I->isAtomic(); }
bool ArgvecIsSpeculatable(Instruction *I) { return isSafeToSpeculativelyExecute(I); }

const Value *ArgvecObjectOf(Value *Pointer) { return getUnderlyingObjectAggressive(Pointer); }

bool ArgvecCreatesPoison(Instruction *I) {
  return canCreateUndefOrPoison(cast<Operator>(I), /*ConsiderFlagsAndMetadata=*/false);
}

bool ArgvecCanDuplicate(Instruction *I) {
  auto *Call = dyn_cast<CallBase>(I);
  return !I->getType()->isTokenTy() && !(Call && (Call->cannotDuplicate() || Call->isConvergent()));
}

bool ArgvecOperandsAreNonNegative(Instruction *I) {
  SimplifyQuery Query(I->getDataLayout());
  return isKnownNonNegative(I->getOperand(0), Query) && isKnownNonNegative(I->getOperand(1), Query);
}

bool ArgvecHasSameSign([[maybe_unused]] ICmpInst *Compare) {
#if LLVM_VERSION_MAJOR == 19
  return false;
#else
  return Compare->hasSameSign();
#endif
}

ConstantInt *ArgvecCaseValue(SwitchInst *Switch, unsigned Successor) {
  return SwitchInst::CaseIt::fromSuccessorIndex(Switch, Successor)->getCaseValue();
}

ArgvecText ArgvecIntrinsicName(Intrinsic::ID Id) { return Intrinsic::getBaseName(Id); }

// Splits a GEP's offset into a constant and (index, constant scale) pairs.
bool ArgvecGepOffset(GetElementPtrInst *Gep, int64_t *Constant, ArgvecList IndexesAndScales) {
  const DataLayout &Layout = Gep->getDataLayout();
  unsigned Bits = Layout.getIndexTypeSizeInBits(Gep->getType());
  std::conditional_t<LLVM_VERSION_MAJOR == 19, MapVector<Value *, APInt>, SmallMapVector<Value *, APInt, 4>> Terms;
  APInt Offset(Bits, 0);
  if (Bits > 64 || !Gep->collectOffset(Layout, Bits, Terms, Offset))
    return false;
  *Constant = Offset.getSExtValue();
  for (auto &[Index, Scale] : Terms)
    IndexesAndScales.extend(ArrayRef<Value *>{Index, ConstantInt::get(Gep->getContext(), Scale)});
  return true;
}

// Overloads are deduced from the result and argument types.
Value *ArgvecBuildIntrinsic(IRBuilder<> *Builder, Intrinsic::ID Id, Type *Result, Value **Arguments, size_t Count) {
  return Builder->CreateIntrinsic(Result, Id, ArrayRef(Arguments, Count));
}

// Lists the copies in the order of the originals. They refer to each other and declare fresh alias scopes.
void ArgvecCloneBlocks(BasicBlock **Originals, size_t Count, BasicBlock *Before, ArgvecList Out) {
  ArrayRef<BasicBlock *> Blocks(Originals, Count);
  ValueToValueMapTy Map;
  SmallVector<BasicBlock *> Copies;
  for (BasicBlock *Block : Blocks) {
    Copies.push_back(CloneBasicBlock(Block, Map, ".replay", Block->getParent()));
    Copies.back()->moveBefore(Before);
    Map[Block] = Copies.back();
  }
  remapInstructionsInBlocks(Copies, Map);
  SmallVector<MDNode *> Scopes;
  identifyNoAliasScopesToClone(Blocks, Scopes);
  cloneAndAdaptNoAliasScopes(Scopes, Copies, Before->getContext(), "replay");
  Out.extend(Copies);
}

void ArgvecDropAssumptions(Instruction *I) {
  I->dropPoisonGeneratingAnnotations();
  I->dropUBImplyingAttrsAndMetadata();
}

void ArgvecWeighBranch(Instruction *Branch, unsigned Taken, unsigned NotTaken) {
  Branch->setMetadata(LLVMContext::MD_prof, MDBuilder(Branch->getContext()).createBranchWeights(Taken, NotTaken));
}

void ArgvecMarkUnpredictable(Instruction *Select) {
  Select->setMetadata(LLVMContext::MD_unpredictable, MDBuilder(Select->getContext()).createUnpredictable());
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

void ArgvecDeleteDeadBlocks(BasicBlock **Blocks, size_t Count) {
  DeleteDeadBlocks(ArrayRef(Blocks, Count), nullptr, /*KeepOneInputPHIs=*/true);
}

bool ArgvecMergeIntoPredecessor(BasicBlock *Block) { return MergeBlockIntoPredecessor(Block); }
void ArgvecFoldTerminator(BasicBlock *Block) { ConstantFoldTerminator(Block); }
void ArgvecSimplifyBlock(BasicBlock *Block) { SimplifyInstructionsInBlock(Block); }
void ArgvecReplacePhiBlock(BasicBlock *Block, BasicBlock *Old, BasicBlock *New) { Block->replacePhiUsesWith(Old, New); }
}
