// A function's analyses: target, aliasing, profile and remarks.
#include "bridge.h"

#include "llvm-c/Core.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

static MemoryLocation everythingReachedBy(Instruction *Access) {
  AAMDNodes Tags = Access->getAAMetadata();
  Tags.Scope = Tags.NoAlias = nullptr;
  return MemoryLocation::getBeforeOrAfter(getLoadStorePointerOperand(Access), Tags);
}

static unsigned opcodeOf(LLVMOpcode Opcode) {
  switch (Opcode) {
#define HANDLE_INST(Number, Name, Class)                                                                               \
  case LLVM##Name:                                                                                                     \
    return Number;
#include "llvm/IR/Instruction.def"
  }
  return 0;
}

extern "C" {
Function *ArgvecUnitFunction(ArgvecUnit *Unit) { return &Unit->F; }

unsigned ArgvecVectorBits(ArgvecUnit *Unit) {
  return Unit->get<TargetIRAnalysis>().getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector).getFixedValue();
}

bool ArgvecHasScalableVectors(ArgvecUnit *Unit) { return Unit->get<TargetIRAnalysis>().supportsScalableVectors(); }

// `Feature` has a sign, and must be one of the architecture's.
bool ArgvecSubtargetHas(ArgvecUnit *Unit, ArgvecText Feature) {
  return Unit->Machine && Unit->Machine->getSubtargetImpl(Unit->F)->checkFeatures(Feature.ref());
}

FPOpFusion::FPOpFusionMode ArgvecFusionMode(ArgvecUnit *Unit) {
  return Unit->Machine ? Unit->Machine->Options.AllowFPOpFusion : FPOpFusion::Standard;
}

// Reciprocal throughput of an intrinsic, or without one of a cast or an operator, or -1. Anything else costs 1. `Last`
// is the last operand if that is a constant.
int64_t ArgvecCost(ArgvecUnit *Unit, LLVMOpcode Opcode, Intrinsic::ID Id, Type *Result, Type **Operands, size_t Count,
                   Value *Last) {
  TargetTransformInfo &Target = Unit->get<TargetIRAnalysis>();
  constexpr auto Kind = TargetTransformInfo::TCK_RecipThroughput;
  InstructionCost Cost = 1;
  unsigned Own = opcodeOf(Opcode);
  if (Id != 0)
    Cost = Target.getIntrinsicInstrCost(IntrinsicCostAttributes(Id, Result, ArrayRef(Operands, Count)), Kind);
  else if (Instruction::isCast(Own))
    Cost = Target.getCastInstrCost(Own, Result, Operands[0], TargetTransformInfo::CastContextHint::None, Kind);
  else if (Instruction::isBinaryOp(Own))
    Cost = Target.getArithmeticInstrCost(Own, Result, Kind, {},
                                         Last ? TargetTransformInfo::getOperandInfo(Last)
                                              : TargetTransformInfo::OperandValueInfo{});
  // LLVM 19's value is optional.
  return Cost.isValid() ? *std::optional<int64_t>(Cost.getValue()) : -1;
}

// Holds across iterations: whole objects are compared, and scopes, which may last one iteration, are ignored.
bool ArgvecNeverOverlap(ArgvecUnit *Unit, Instruction *A, Instruction *B) {
  return Unit->get<AAManager>().isNoAlias(everythingReachedBy(A), everythingReachedBy(B));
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

void ArgvecRemark(ArgvecUnit *Unit, bool Passed, DILocation *Location, BasicBlock *Block, ArgvecText Message) {
  OptimizationRemarkEmitter &Remarks = Unit->get<OptimizationRemarkEmitterAnalysis>();
  if (Passed)
    Remarks.emit(OptimizationRemark("argvec", "Rewritten", DebugLoc(Location), Block) << Message.ref());
  else
    Remarks.emit(OptimizationRemarkMissed("argvec", "Refused", DebugLoc(Location), Block) << Message.ref());
}
}
