// ScalarEvolution and its expander. A null SCEV means "could not compute".
#include "bridge.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

static ScalarEvolution &evolution(ArgvecUnit *Unit) { return Unit->get<ScalarEvolutionAnalysis>(); }
static const SCEV *computed(const SCEV *S) { return isa<SCEVCouldNotCompute>(S) ? nullptr : S; }

#if LLVM_VERSION_MAJOR == 19
using AssumedPredicates = SmallPtrSet<const SCEVPredicate *, 4>;
static SCEVExpander expander(ArgvecUnit *Unit) {
  return SCEVExpander(evolution(Unit), Unit->F.getDataLayout(), "argvec");
}
#else
using AssumedPredicates = SmallVector<const SCEVPredicate *>;
static SCEVExpander expander(ArgvecUnit *Unit) { return SCEVExpander(evolution(Unit), "argvec"); }
#endif

static const SCEVConstant *constantTerm(const SCEV *S) {
  if (auto *Recurrence = dyn_cast<SCEVAddRecExpr>(S))
    return constantTerm(Recurrence->getStart());
  if (auto *Sum = dyn_cast<SCEVAddExpr>(S)) {
    for (const SCEV *Term : Sum->operands())
      if (const SCEVConstant *Found = constantTerm(Term))
        return Found;
  }
  return dyn_cast<SCEVConstant>(S);
}

extern "C" {
const SCEV *ArgvecScevOf(ArgvecUnit *Unit, Value *V) {
  return evolution(Unit).isSCEVable(V->getType()) ? computed(evolution(Unit).getSCEV(V)) : nullptr;
}

Type *ArgvecScevType(const SCEV *S) { return S->getType(); }
bool ArgvecScevIsInvariant(ArgvecUnit *Unit, const SCEV *S, Loop *L) { return evolution(Unit).isLoopInvariant(S, L); }

ConstantInt *ArgvecScevConstant(const SCEV *S) {
  auto *Constant = dyn_cast<SCEVConstant>(S);
  return Constant ? Constant->getValue() : nullptr;
}

const SCEV *ArgvecScevConstantTerm(const SCEV *S) { return constantTerm(S); }

const SCEV *ArgvecScevPlus(ArgvecUnit *Unit, const SCEV *S, int64_t Offset) {
  ScalarEvolution &SE = evolution(Unit);
  APInt Constant = APInt(64, Offset).sextOrTrunc(SE.getTypeSizeInBits(S->getType()));
  return SE.getAddExpr(S, SE.getConstant(Constant));
}

// Returns the start.
const SCEV *ArgvecScevAffine(ArgvecUnit *Unit, const SCEV *S, Loop *L, const SCEV **Step) {
  auto *Recurrence = dyn_cast<SCEVAddRecExpr>(S);
  if (!Recurrence || Recurrence->getLoop() != L || !Recurrence->isAffine())
    return nullptr;
  *Step = Recurrence->getStepRecurrence(evolution(Unit));
  return Recurrence->getStart();
}

// `S` as a recurrence of `L`, provided that the listed predicates hold.
ArgvecList ArgvecScevAssumeAffine(ArgvecUnit *Unit, const SCEV *S, Loop *L, const SCEV **Recurrence) {
  AssumedPredicates Needed;
  *Recurrence = evolution(Unit).convertSCEVToAddRecWithPredicates(S, L, Needed);
  return ArgvecList::of(Needed);
}

// `Opcode` is the C API's. Null for operations that scalar evolution has no form for.
const SCEV *ArgvecScevCombine(ArgvecUnit *Unit, LLVMOpcode Opcode, Type *Result, ArrayRef<const SCEV *> Operands) {
  ScalarEvolution &SE = evolution(Unit);
  switch (Opcode) {
  case LLVMAdd:
    return SE.getAddExpr(Operands[0], Operands.back());
  case LLVMSub:
    return computed(SE.getMinusSCEV(Operands[0], Operands.back()));
  case LLVMMul:
    return SE.getMulExpr(Operands[0], Operands.back());
  case LLVMTrunc:
    return SE.getTruncateExpr(Operands[0], Result);
  case LLVMZExt:
    return SE.getZeroExtendExpr(Operands[0], Result);
  case LLVMSExt:
    return SE.getSignExtendExpr(Operands[0], Result);
  default:
    return nullptr;
  }
}

// The recurrence that `Predicate` says does not wrap, if it is of that kind.
const SCEV *ArgvecPredicateCounter(const SCEVPredicate *Predicate, bool *Signed, bool *Unsigned) {
  const auto *Wrap = dyn_cast<SCEVWrapPredicate>(Predicate);
  if (!Wrap)
    return nullptr;
  *Signed = Wrap->getFlags() & SCEVWrapPredicate::IncrementNSSW;
  *Unsigned = Wrap->getFlags() & SCEVWrapPredicate::IncrementNUSW;
  return Wrap->getExpr();
}

ArgvecList ArgvecScevUnknowns(const SCEV *S) {
  SmallVector<const SCEV *> Unknowns;
  SCEVExprContains(S, [&](const SCEV *Part) {
    if (isa<SCEVUnknown>(Part))
      Unknowns.push_back(Part);
    return false;
  });
  return ArgvecList::of(Unknowns);
}

const SCEV *ArgvecScevGiven(ArgvecUnit *Unit, const SCEV *S, const SCEV *Unknown, uint64_t Value) {
  ValueToSCEVMapTy Map{
      {cast<SCEVUnknown>(Unknown)->getValue(), evolution(Unit).getConstant(Unknown->getType(), Value)}};
  return SCEVParameterRewriter::rewrite(S, evolution(Unit), Map);
}

uint64_t ArgvecScevMaximum(ArgvecUnit *Unit, const SCEV *S) {
  return evolution(Unit).getUnsignedRangeMax(S).getLimitedValue();
}

const SCEV *ArgvecMaxBackEdges(ArgvecUnit *Unit, Loop *L) {
  return computed(evolution(Unit).getSymbolicMaxBackedgeTakenCount(L));
}

// The back edges taken, provided that the listed predicates hold. The predicated *maximum* is no substitute: it is
// cached, and lists its predicates only the first time that it is asked for.
ArgvecList ArgvecAssumeBackEdges(ArgvecUnit *Unit, Loop *L, const SCEV **Count) {
  SmallVector<const SCEVPredicate *, 4> Needed;
  *Count = computed(evolution(Unit).getPredicatedBackedgeTakenCount(L, Needed));
  return ArgvecList::of(Needed);
}

unsigned ArgvecConstantMaxTrips(ArgvecUnit *Unit, Loop *L) { return evolution(Unit).getSmallConstantMaxTripCount(L); }

const SCEV *ArgvecExitCount(ArgvecUnit *Unit, Loop *L, BasicBlock *Exiting) {
  return computed(evolution(Unit).getExitCount(L, Exiting));
}

const SCEV *ArgvecFirstIterationWith(ArgvecUnit *Unit, Loop *L, Value *Condition, bool Truth) {
  return computed(
      evolution(Unit).computeExitLimitFromCond(L, Condition, Truth, /*ControlsOnlyExit=*/false).ExactNotTaken);
}

const SCEV *ArgvecScevCounter(ArgvecUnit *Unit, const SCEV *Start, const SCEV *Step, Loop *L) {
  return evolution(Unit).getAddRecExpr(Start, Step, L, SCEV::FlagAnyWrap);
}

const SCEV *ArgvecScevOpaque(ArgvecUnit *Unit, Value *V) { return evolution(Unit).getUnknown(V); }
Value *ArgvecScevUnknownValue(const SCEV *S) {
  return isa<SCEVUnknown>(S) ? cast<SCEVUnknown>(S)->getValue() : nullptr;
}
ArgvecList ArgvecScevOperands(const SCEV *S) { return ArgvecList::of(S->operands()); }

ArgvecText ArgvecScevOperation(const SCEV *S) {
  static const std::pair<SCEVTypes, StringRef> Names[] = {
      {scAddExpr, "add"},     {scMulExpr, "mul"},   {scTruncate, "trunc"},   {scZeroExtend, "zext"},
      {scSignExtend, "sext"}, {scUMinExpr, "umin"}, {scUMaxExpr, "umax"},    {scSMinExpr, "smin"},
      {scSMaxExpr, "smax"},   {scUDivExpr, "udiv"}, {scPtrToInt, "ptrtoint"}};
  const auto *Found = find_if(Names, [&](auto Entry) { return Entry.first == S->getSCEVType(); });
  return Found == std::end(Names) ? StringRef() : Found->second;
}

// What the recurrence `S` of `L` is in the iteration in which `Exiting` leaves the loop.
const SCEV *ArgvecScevAtExit(ArgvecUnit *Unit, const SCEV *S, Loop *L, BasicBlock *Exiting) {
  const auto *Recurrence = dyn_cast<SCEVAddRecExpr>(S);
  const SCEV *Count = ArgvecExitCount(Unit, L, Exiting);
  return Recurrence && Recurrence->getLoop() == L && Count
             ? computed(Recurrence->evaluateAtIteration(Count, evolution(Unit)))
             : nullptr;
}

bool ArgvecScevIsExpandable(ArgvecUnit *Unit, const SCEV *S) { return expander(Unit).isSafeToExpand(S); }

Value *ArgvecScevExpand(ArgvecUnit *Unit, const SCEV *S, Instruction *Before) {
  return expander(Unit).expandCodeFor(S, S->getType(), Before->getIterator());
}

// The result is true where the predicate fails.
Value *ArgvecPredicateExpand(ArgvecUnit *Unit, const SCEVPredicate *Predicate, Instruction *Before) {
  return expander(Unit).expandCodeForPredicate(Predicate, Before);
}
}
