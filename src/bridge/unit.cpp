// A function's analyses: target, aliasing, profile and remarks.
#include "bridge.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

static MemoryLocation everythingReachedBy(Instruction *Access) {
  AAMDNodes Tags = Access->getAAMetadata();
  Tags.Scope = Tags.NoAlias = nullptr;
  return MemoryLocation::getBeforeOrAfter(getLoadStorePointerOperand(Access), Tags);
}

extern "C" {
Function *ArgvecUnitFunction(ArgvecUnit *Unit) { return &Unit->F; }

unsigned ArgvecVectorBits(ArgvecUnit *Unit) {
  return Unit->get<TargetIRAnalysis>().getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector).getFixedValue();
}

bool ArgvecHasScalableVectors(ArgvecUnit *Unit) { return Unit->get<TargetIRAnalysis>().supportsScalableVectors(); }

// Reciprocal throughput of a binary intrinsic on `Ty`, or -1.
int64_t ArgvecIntrinsicCost(ArgvecUnit *Unit, Intrinsic::ID Id, Type *Ty) {
  InstructionCost Cost = Unit->get<TargetIRAnalysis>().getIntrinsicInstrCost(
      IntrinsicCostAttributes(Id, Ty, ArrayRef<Type *>{Ty, Ty}), TargetTransformInfo::TCK_RecipThroughput);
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
