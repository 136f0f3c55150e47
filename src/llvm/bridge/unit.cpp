// A function's analyses: target, aliasing, profile and remarks.
#include "bridge.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

static MemoryLocation everythingReachedBy(Instruction *Access) {
  AAMDNodes Tags = Access->getAAMetadata();
  Tags.Scope = Tags.NoAlias = nullptr;
  return MemoryLocation::getBeforeOrAfter(getLoadStorePointerOperand(Access), Tags);
}

// Object by object, since in two iterations one select or phi may choose differently.
static bool areApart(ArgvecUnit *Unit, const MemoryLocation &A, const MemoryLocation &B) {
  SmallVector<const Value *> Firsts, Seconds;
  getUnderlyingObjects(A.Ptr, Firsts, nullptr, /*MaxLookup=*/0);
  getUnderlyingObjects(B.Ptr, Seconds, nullptr, /*MaxLookup=*/0);
  return all_of(Firsts, [&](const Value *First) {
    return all_of(Seconds, [&](const Value *Second) {
      return Unit->get<AAManager>().isNoAlias(A.getWithNewPtr(First), B.getWithNewPtr(Second));
    });
  });
}

// Mirrors `Remark` in Rust.
enum class ArgvecRemarkKind : int { Passed, Missed, Analysis };

// Under a name of its own, which `-Rpass-analysis=argvec` matches, but rustc's `-Cremark=argvec` does not.
static constexpr const char *AnalysisName = "argvec-analysis";

// LLVM 19's value is optional.
static int64_t valueOf(InstructionCost Cost) { return Cost.isValid() ? *std::optional<int64_t>(Cost.getValue()) : -1; }

struct ArgvecSubtarget {
  const TargetSubtargetInfo *Features;
  TargetTransformInfo Costs;
};

// Those of the function itself, unless there is an `Other`.
static TargetTransformInfo &costsOf(ArgvecUnit *Unit, ArgvecSubtarget *Other) {
  return Other ? Other->Costs : Unit->get<TargetIRAnalysis>();
}

extern "C" {
Function *ArgvecUnitFunction(ArgvecUnit *Unit) { return &Unit->F; }
BasicBlock *ArgvecUnitEntry(ArgvecUnit *Unit) { return &Unit->F.getEntryBlock(); }
ArgvecText ArgvecTriple(ArgvecUnit *Unit) { return StringRef(LLVMGetTarget(wrap(Unit->F.getParent()))); }

bool ArgvecHasModuleFlag(ArgvecUnit *Unit, ArgvecText Name) { return Unit->F.getParent()->getModuleFlag(Name.ref()); }

bool ArgvecIsLittleEndian64(ArgvecUnit *Unit) {
  return Unit->F.getDataLayout().isLittleEndian() && Unit->F.getDataLayout().getPointerSize() == 8;
}

bool ArgvecMayRun(ArgvecUnit *Unit, ArgvecText Pass) {
  OptPassGate &Gate = Unit->F.getContext().getOptPassGate();
  return !Gate.isEnabled() || Gate.shouldRunPass(Pass.ref(), Unit->F.getName());
}

Value *ArgvecStripOffset(ArgvecUnit *Unit, Value *Pointer, int64_t *Bytes) {
  const DataLayout &Layout = Unit->F.getDataLayout();
  APInt Offset(Layout.getIndexTypeSizeInBits(Pointer->getType()), 0);
  Value *Base = Pointer->stripAndAccumulateConstantOffsets(Layout, Offset, /*AllowNonInbounds=*/true);
  *Bytes = Offset.sextOrTrunc(64).getSExtValue();
  return Base;
}

unsigned ArgvecVectorBits(ArgvecUnit *Unit) {
  return Unit->get<TargetIRAnalysis>().getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector).getFixedValue();
}

bool ArgvecHasScalableVectors(ArgvecUnit *Unit) { return Unit->get<TargetIRAnalysis>().supportsScalableVectors(); }

// `Feature` has a sign, and must be one of the architecture's.
bool ArgvecSubtargetHas(ArgvecUnit *Unit, ArgvecSubtarget *Other, ArgvecText Feature) {
  return Unit->Machine &&
         (Other ? Other->Features : Unit->Machine->getSubtargetImpl(Unit->F))->checkFeatures(Feature.ref());
}

ArgvecText ArgvecMachineFeatures(ArgvecUnit *Unit) {
  return Unit->Machine ? Unit->Machine->getTargetFeatureString() : "";
}

// The subtarget that the function would have with these attributes: each key is followed by its value.
ArgvecSubtarget *ArgvecSubtargetWith(ArgvecUnit *Unit, ArrayRef<ArgvecText> Attributes) {
  if (!Unit->Machine)
    return nullptr;
  Function &F = Unit->F;
  Function *Probe = Function::Create(F.getFunctionType(), GlobalValue::ExternalLinkage, "", F.getParent());
  Probe->setAttributes(F.getAttributes());
  for (size_t Key = 0; Key + 1 < Attributes.size(); Key += 2)
    Probe->addFnAttr(Attributes[Key].ref(), Attributes[Key + 1].ref());
  Unit->Subtargets.emplace_back(
      new ArgvecSubtarget{Unit->Machine->getSubtargetImpl(*Probe), Unit->Machine->getTargetTransformInfo(*Probe)});
  Probe->eraseFromParent();
  return Unit->Subtargets.back().get();
}

bool ArgvecHasKernelCodeModel(ArgvecUnit *Unit) {
  return Unit->F.getParent()->getCodeModel() == CodeModel::Kernel ||
         (Unit->Machine && Unit->Machine->getCodeModel() == CodeModel::Kernel);
}

FPOpFusion::FPOpFusionMode ArgvecFusionMode(ArgvecUnit *Unit) {
  return Unit->Machine ? Unit->Machine->Options.AllowFPOpFusion : FPOpFusion::Standard;
}

int64_t ArgvecIntrinsicCost(ArgvecUnit *Unit, ArgvecSubtarget *Other, ArgvecText Name, Type *Result,
                            ArrayRef<Type *> Operands) {
  return valueOf(costsOf(Unit, Other)
                     .getIntrinsicInstrCost(IntrinsicCostAttributes(intrinsicOf(Name), Result, Operands),
                                            TargetTransformInfo::TCK_RecipThroughput));
}

int64_t ArgvecInstructionCost(ArgvecUnit *Unit, ArgvecSubtarget *Other, LLVMOpcode Opcode, Type *Result, Type *Operand,
                              Value *Last) {
  using Info = TargetTransformInfo;
  Info &Target = costsOf(Unit, Other);
  unsigned Own = opcodeOf(Opcode);
  if (Instruction::isCast(Own))
    return valueOf(
        Target.getCastInstrCost(Own, Result, Operand, Info::CastContextHint::None, Info::TCK_RecipThroughput));
  Info::OperandValueInfo Known = Last ? Info::getOperandInfo(Last) : Info::OperandValueInfo{};
  return Instruction::isBinaryOp(Own)
             ? valueOf(Target.getArithmeticInstrCost(Own, Result, Info::TCK_RecipThroughput, {}, Known))
             : 1;
}

// Holds across iterations: whole objects are compared, and scopes, which may last one iteration, are ignored.
bool ArgvecNeverOverlap(ArgvecUnit *Unit, Instruction *A, Instruction *B) {
  return areApart(Unit, everythingReachedBy(A), everythingReachedBy(B));
}

bool ArgvecAreInOtherObjects(ArgvecUnit *Unit, Instruction *A, Instruction *B) {
  return areApart(Unit, MemoryLocation::getBeforeOrAfter(getLoadStorePointerOperand(A)),
                  MemoryLocation::getBeforeOrAfter(getLoadStorePointerOperand(B)));
}

bool ArgvecIsCold(ArgvecUnit *Unit, BasicBlock *Block) {
  auto *Profile =
      Unit->get<ModuleAnalysisManagerFunctionProxy>().getCachedResult<ProfileSummaryAnalysis>(*Unit->F.getParent());
  return Profile && Profile->hasProfileSummary() && Profile->isColdBlock(Block, &Unit->get<BlockFrequencyAnalysis>());
}

// The name of the C library function that `Call` calls, or nothing.
ArgvecText ArgvecLibraryCallee(ArgvecUnit *Unit, CallBase *Call) {
  LibFunc Callee;
  TargetLibraryInfo &Library = Unit->get<TargetLibraryAnalysis>();
  return Library.getLibFunc(*Call, Callee) && Library.has(Callee) ? Call->getCalledFunction()->getName() : "";
}

bool ArgvecWantsAnalysis(ArgvecUnit *Unit) {
  return Unit->F.getContext().getDiagHandlerPtr()->isAnalysisRemarkEnabled(AnalysisName);
}

void ArgvecRemark(ArgvecUnit *Unit, ArgvecRemarkKind Kind, DILocation *At, BasicBlock *Block, ArgvecText Message) {
  OptimizationRemarkEmitter &Remarks = Unit->get<OptimizationRemarkEmitterAnalysis>();
  if (Kind == ArgvecRemarkKind::Passed)
    Remarks.emit(OptimizationRemark("argvec", "Rewritten", DebugLoc(At), Block) << Message.ref());
  else if (Kind == ArgvecRemarkKind::Missed)
    Remarks.emit(OptimizationRemarkMissed("argvec", "Refused", DebugLoc(At), Block) << Message.ref());
  else
    Remarks.emit(OptimizationRemarkAnalysis(AnalysisName, "Plan", DebugLoc(At), Block) << Message.ref());
}
}
