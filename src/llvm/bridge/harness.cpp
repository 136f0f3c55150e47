// What `argvec check` needs to take a module apart and run its functions alone.
#include "bridge.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/Analysis/ScopedNoAliasAA.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TypeBasedAliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;

// What a parameter's attributes promise. Mirrors `Promises` in Rust.
struct ArgvecPromises {
  uint64_t Bytes;
  uint64_t Alignment;
  bool Exclusive;
};

// Mirrors `Visibility` in Rust.
enum class ArgvecVisibility : int { Internal, Exported, Imported };

extern "C" {
void ArgvecParameterPromises(Argument *Parameter, ArgvecPromises *Promises) {
  Promises->Bytes = Parameter->getDereferenceableBytes() | Parameter->getDereferenceableOrNullBytes();
  if (Type *Pointee = Parameter->getPointeeInMemoryValueType())
    Promises->Bytes = Parameter->getParent()->getDataLayout().getTypeAllocSize(Pointee).getKnownMinValue();
  Promises->Alignment = Parameter->getParamAlign().valueOrOne().value();
  Promises->Exclusive = Parameter->hasNoAliasAttr() || Parameter->hasPassPointeeByValueCopyAttr();
}

bool ArgvecPromisedRange(Value *Subject, uint64_t *First, uint64_t *Count) {
  std::optional<ConstantRange> Range;
  if (auto *Parameter = dyn_cast<Argument>(Subject))
    Range = Parameter->getRange();
  else if (auto *Load = dyn_cast<LoadInst>(Subject); Load && Load->hasMetadata(LLVMContext::MD_range))
    Range = getConstantRangeFromMetadata(*Load->getMetadata(LLVMContext::MD_range));
  if (!Range || !Subject->getType()->isIntegerTy() || Range->getBitWidth() > 64 || Range->isFullSet())
    return false;
  *First = Range->getLower().getZExtValue();
  *Count = (Range->getUpper() - Range->getLower()).getZExtValue();
  return true;
}

Value *ArgvecNamedSymbol(Module *M, ArgvecText Name) { return M->getNamedValue(Name.ref()); }

Value *ArgvecUnderlyingObject(Value *Pointer) { return getUnderlyingObject(Pointer); }

bool ArgvecObjectSize(Module *M, Value *Object, uint64_t *Size) {
  return getObjectSize(Object, *Size, M->getDataLayout(), nullptr);
}

bool ArgvecTagsAllowOverlap(ArrayRef<Instruction *> Firsts, ArrayRef<Instruction *> Seconds) {
  auto Distinct = [](ArrayRef<Instruction *> Accesses) {
    DenseSet<AAMDNodes> Tags;
    for (Instruction *Access : Accesses)
      Tags.insert(Access->getAAMetadata());
    return Tags;
  };
  if (Firsts.empty())
    return true;
  TargetLibraryInfoImpl LibraryImpl{Triple(Firsts[0]->getModule()->getTargetTriple())};
  TargetLibraryInfo Library(LibraryImpl);
#if LLVM_VERSION_MAJOR >= 20
  TypeBasedAAResult Types(/*UsingTypeSanitizer=*/false);
#else
  TypeBasedAAResult Types;
#endif
  ScopedNoAliasAAResult Scopes;
  AAResults Aliases(Library);
  Aliases.addAAResult(Types);
  Aliases.addAAResult(Scopes);
  Value *Anywhere = ConstantPointerNull::get(PointerType::getUnqual(Firsts[0]->getContext()));
  DenseSet<AAMDNodes> SecondTags = Distinct(Seconds);
  for (const AAMDNodes &First : Distinct(Firsts))
    for (const AAMDNodes &Second : SecondTags)
      if (Aliases.isNoAlias(MemoryLocation::getAfter(Anywhere, First), MemoryLocation::getAfter(Anywhere, Second)))
        return false;
  return true;
}

bool ArgvecDifferOnlyInOperands(Constant *First, Constant *Second) {
  auto Stride = [](Constant *C) {
    return isa<GEPOperator>(C) ? cast<GEPOperator>(C)->getSourceElementType() : nullptr;
  };
  return isa<ConstantAggregate, ConstantExpr>(First) && First->getValueID() == Second->getValueID() &&
         First->getNumOperands() == Second->getNumOperands() && Stride(First) == Stride(Second) &&
         Operator::getOpcode(First) == Operator::getOpcode(Second);
}

void ArgvecExpandConstantUsers(Constant *Global) { convertUsersOfConstantsToInstructions({Global}); }

void ArgvecSetVisibility(GlobalObject *Global, ArgvecVisibility Visibility) {
  Global->setComdat(nullptr);
  Global->setSection("");
  Global->setThreadLocal(false);
  Global->setVisibility(GlobalValue::DefaultVisibility);
  Global->setDLLStorageClass(GlobalValue::DefaultStorageClass);
  bool Internal = Visibility == ArgvecVisibility::Internal;
  Global->setLinkage(Internal ? GlobalValue::InternalLinkage : GlobalValue::ExternalLinkage);
  Global->setDSOLocal(Visibility != ArgvecVisibility::Imported);
}

Value *ArgvecCall(Function *Callee, Instruction *Before, ArrayRef<Value *> Arguments) {
  CallInst *Call = IRBuilder<>(Before).CreateCall(Callee, Arguments);
  Call->setCallingConv(Callee->getCallingConv());
  Call->setAttributes(Callee->getAttributes().removeFnAttributes(Callee->getContext()));
  return Call;
}

// Lists the blocks of each innermost loop, and a null after each loop.
ArgvecList ArgvecInnermostLoops(Function *F) {
  SmallVector<BasicBlock *> Blocks;
  DominatorTree Dominators(*F);
  LoopInfo Loops(Dominators);
  for (Loop *Subject : Loops.getLoopsInPreorder())
    if (Subject->isInnermost()) {
      append_range(Blocks, Subject->blocks());
      Blocks.push_back(nullptr);
    }
  return ArgvecList::of(Blocks);
}

void ArgvecConfigureBackEnd(TargetMachine *Machine, bool Aggressive, bool Fuses) {
  Machine->setOptLevel(Aggressive ? CodeGenOptLevel::Aggressive : CodeGenOptLevel::Default);
  Machine->Options.AllowFPOpFusion = Fuses ? FPOpFusion::Fast : FPOpFusion::Standard;
}

bool ArgvecBackEndFuses(TargetMachine *Machine) { return Machine->Options.AllowFPOpFusion == FPOpFusion::Fast; }

BasicBlock *ArgvecSplitBefore(Instruction *First) { return First->getParent()->splitBasicBlock(First); }

Function *ArgvecLift(BasicBlock **Blocks, size_t Count) {
  CodeExtractorAnalysisCache Cache(*Blocks[0]->getParent());
  return CodeExtractor(ArrayRef(Blocks, Count)).extractCodeRegion(Cache);
}
}
