// Facts about values and instructions, and edits that free nothing.
#include "bridge.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

// Mirrors `FastMath` in Rust.
struct ArgvecFastMath {
  bool Fuses, Reassociates, Approximates, IgnoresNanAndZeroSign;
};

static Attribute attributeOf(Function *F, ArgvecText Name) {
  Attribute::AttrKind Kind = Attribute::getAttrKindFromName(Name.ref());
  return Kind == Attribute::None ? F->getFnAttribute(Name.ref()) : F->getFnAttribute(Kind);
}

extern "C" {
ArgvecText ArgvecName(Value *V) { return V->getName(); }
bool ArgvecIsParameter(Value *V) { return isa<Argument>(V); }
BasicBlock *ArgvecBlockOf(Value *V) { return isa<Instruction>(V) ? cast<Instruction>(V)->getParent() : nullptr; }
const Value *ArgvecObjectOf(Value *Pointer) { return getUnderlyingObjectAggressive(Pointer); }
Value *ArgvecSplatValue(Value *V) { return getSplatValue(V); }
unsigned ArgvecOperandCount(Value *V) { return isa<User>(V) ? cast<User>(V)->getNumOperands() : 0; }

ArgvecList ArgvecUsers(Value *V, size_t Most) {
  SmallVector<User *> Users;
  if (!isa<ConstantData>(V))
    for (auto Next = V->user_begin(); Next != V->user_end() && Users.size() < Most; ++Next)
      Users.push_back(*Next);
  return ArgvecList::of(Users);
}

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

bool ArgvecHasAttribute(Function *F, ArgvecText Name) { return attributeOf(F, Name).isValid(); }
void ArgvecAddAttribute(Function *F, ArgvecText Name) { F->addFnAttr(Attribute::getAttrKindFromName(Name.ref())); }
ArgvecText ArgvecStringAttribute(Function *F, ArgvecText Name) {
  return F->getFnAttribute(Name.ref()).getValueAsString();
}
void ArgvecSetStringAttribute(Function *F, ArgvecText Name, ArgvecText Text) { F->addFnAttr(Name.ref(), Text.ref()); }

unsigned ArgvecAlignment(Value *V) { return isa<LoadInst, StoreInst, GlobalObject>(V) ? LLVMGetAlignment(wrap(V)) : 1; }

bool ArgvecIsFloatMath(Value *V) { return isa<FPMathOperator>(V); }

ArgvecFastMath ArgvecFastMathOf(Value *V) {
  FastMathFlags Flags = isa<FPMathOperator>(V) ? cast<FPMathOperator>(V)->getFastMathFlags() : FastMathFlags();
  return {Flags.allowContract(), Flags.allowReassoc(), Flags.allowReciprocal() || Flags.approxFunc(),
          Flags.noNaNs() && Flags.noSignedZeros()};
}

void ArgvecIgnoreNanAndZeroSign(Value *V) {
  if (auto *I = dyn_cast<Instruction>(V); I && isa<FPMathOperator>(I)) {
    I->setHasNoNaNs(true);
    I->setHasNoSignedZeros(true);
  }
}

Function *ArgvecCallee(Value *V) {
  return isa<CallBase>(V) ? dyn_cast_or_null<Function>(cast<CallBase>(V)->getCalledOperand()) : nullptr;
}

ArgvecText ArgvecIntrinsicName(Value *V) {
  Function *Callee = isa<CallInst>(V) ? ArgvecCallee(V) : nullptr;
  return Callee && Callee->getIntrinsicID() ? Intrinsic::getBaseName(Callee->getIntrinsicID()) : "";
}

bool ArgvecIsUnsignedExact(Value *V) { return isa<TruncInst>(V) && cast<TruncInst>(V)->hasNoUnsignedWrap(); }
bool ArgvecIsDisjointOr(Value *V) {
  return isa<PossiblyDisjointInst>(V) && cast<PossiblyDisjointInst>(V)->isDisjoint();
}

bool ArgvecHasSameSign([[maybe_unused]] Value *V) {
#if LLVM_VERSION_MAJOR == 19
  return false;
#else
  return isa<ICmpInst>(V) && cast<ICmpInst>(V)->hasSameSign();
#endif
}

bool ArgvecIsNonNegative(Value *V, Instruction *User) {
  return isKnownNonNegative(V, SimplifyQuery(User->getDataLayout()));
}
bool ArgvecIsCommutative(Instruction *I) { return I->isCommutative(); }
bool ArgvecHasSideEffects(Instruction *I) { return I->mayHaveSideEffects(); }
bool ArgvecReadsMemory(Instruction *I) { return I->mayReadFromMemory(); }
bool ArgvecIsVolatileOrAtomic(Instruction *I) { return I->isVolatile() || I->isAtomic(); }
bool ArgvecIsSpeculatable(Instruction *I) { return isSafeToSpeculativelyExecute(I); }

bool ArgvecCreatesPoison(Instruction *I) {
  return canCreateUndefOrPoison(cast<Operator>(I), /*ConsiderFlagsAndMetadata=*/false);
}

bool ArgvecCanDuplicate(Instruction *I) {
  auto *Call = dyn_cast<CallBase>(I);
  return !I->getType()->isTokenTy() && !(Call && (Call->cannotDuplicate() || Call->isConvergent()));
}

void ArgvecDropAssumptions(Instruction *I) {
  I->dropPoisonGeneratingAnnotations();
  I->dropUBImplyingAttrsAndMetadata();
}

void ArgvecWeighBranch(Instruction *Branch, unsigned Taken, unsigned NotTaken) {
  Branch->setMetadata(LLVMContext::MD_prof, MDBuilder(Branch->getContext()).createBranchWeights(Taken, NotTaken));
}

Instruction *ArgvecCopyBefore(Instruction *I, Instruction *Before) {
  Instruction *Copy = I->clone();
  Copy->insertInto(Before->getParent(), Before->getIterator());
  return Copy;
}

MDNode *ArgvecMetadata(Instruction *I, ArgvecText Kind) { return I->getMetadata(Kind.ref()); }
void ArgvecRemoveMetadata(Instruction *I, ArgvecText Kind) { I->setMetadata(Kind.ref(), nullptr); }

void ArgvecMark(Value *V, ArgvecText Kind) {
  if (auto *I = dyn_cast<Instruction>(V))
    I->setMetadata(Kind.ref(), MDNode::get(I->getContext(), {}));
}

void ArgvecMergeTypeTags(Instruction *Wide, ArrayRef<Instruction *> Parts) {
  MDNode *Tag = Parts[0]->getMetadata(LLVMContext::MD_tbaa);
  for (Instruction *Part : Parts)
    Tag = MDNode::getMostGenericTBAA(Tag, Part->getMetadata(LLVMContext::MD_tbaa));
  Wide->setMetadata(LLVMContext::MD_tbaa, Tag);
}

void ArgvecAddIncoming(PHINode *Phi, Value *V, BasicBlock *From) { Phi->addIncoming(V, From); }

// A constant, and then each index with its scale. Nothing if the offset has no such form.
ArgvecList ArgvecGepOffset(GetElementPtrInst *Gep) {
  unsigned Bits = Gep->getDataLayout().getIndexTypeSizeInBits(Gep->getType());
  std::conditional_t<LLVM_VERSION_MAJOR == 19, MapVector<Value *, APInt>, SmallMapVector<Value *, APInt, 4>> Terms;
  APInt Offset(Bits, 0);
  SmallVector<Value *> Parts;
  if (Bits <= 64 && Gep->collectOffset(Gep->getDataLayout(), Bits, Terms, Offset)) {
    Parts.push_back(ConstantInt::get(Gep->getContext(), Offset));
    for (auto &[Index, Scale] : Terms)
      Parts.append({Index, ConstantInt::get(Gep->getContext(), Scale)});
  }
  return ArgvecList::of(Parts);
}

Constant *ArgvecFoldWith(Instruction *I, ArrayRef<Constant *> Operands) {
  return ConstantFoldInstOperands(I, Operands, I->getDataLayout());
}

// Lists the jumps that end the two arms. The first arm is the rare one.
ArgvecList ArgvecFork(Instruction *Before, Value *Condition) {
  Instruction *Rare = nullptr;
  Instruction *Usual = nullptr;
  MDNode *Weights = MDBuilder(Before->getContext()).createUnlikelyBranchWeights();
  SplitBlockAndInsertIfThenElse(Condition, Before->getIterator(), &Rare, &Usual, Weights);
  return ArgvecList::of(std::array{Rare, Usual});
}

ArgvecList ArgvecCases(SwitchInst *Switch) {
  return ArgvecList::of(map_range(Switch->cases(), [](auto &Case) { return Case.getCaseValue(); }));
}

BasicBlock *ArgvecFunctionEntry(BasicBlock *Block) { return &Block->getParent()->getEntryBlock(); }
BasicBlock *ArgvecOnlyPredecessor(BasicBlock *Block) { return Block->getSinglePredecessor(); }
void ArgvecReplacePhiBlock(BasicBlock *Block, BasicBlock *Old, BasicBlock *New) { Block->replacePhiUsesWith(Old, New); }

BasicBlock *ArgvecInsertBlock(BasicBlock *Before, ArgvecText Name) {
  return BasicBlock::Create(Before->getContext(), Name.ref(), Before->getParent(), Before);
}

// Lists the copies in the order of the originals. They refer to each other and declare fresh alias scopes.
ArgvecList ArgvecCloneBlocks(BasicBlock *Before, ArrayRef<BasicBlock *> Blocks) {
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
  return ArgvecList::of(Copies);
}

// Returns a new block that the `Latches` go through to `Header`, and that has taken over their loop metadata.
BasicBlock *ArgvecJoinBackEdges(BasicBlock *Header, ArrayRef<BasicBlock *> Latches) {
  BasicBlock *Joined = SplitBlockPredecessors(Header, Latches, ".latch");
  for (BasicBlock *Latch : Latches) {
    if (MDNode *Properties = Latch->getTerminator()->getMetadata(LLVMContext::MD_loop))
      Joined->getTerminator()->setMetadata(LLVMContext::MD_loop, Properties);
    Latch->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
  }
  return Joined;
}
}
