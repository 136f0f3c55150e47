// ScalarEvolution and its expander. A null SCEV means "could not compute".
#include "bridge.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

static ScalarEvolution &evolution(ArgvecUnit *Unit) { return Unit->get<ScalarEvolutionAnalysis>(); }
static const SCEV *computed(const SCEV *S) { return isa<SCEVCouldNotCompute>(S) ? nullptr : S; }
static SCEVExpander expander(ArgvecUnit *Unit) { return SCEVExpander(evolution(Unit), "argvec"); }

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

bool ArgvecScevAffine(ArgvecUnit *Unit, const SCEV *S, Loop *L, const SCEV **Start, const SCEV **Step) {
  auto *Recurrence = dyn_cast<SCEVAddRecExpr>(S);
  if (!Recurrence || Recurrence->getLoop() != L || !Recurrence->isAffine())
    return false;
  *Start = Recurrence->getStart();
  *Step = Recurrence->getStepRecurrence(evolution(Unit));
  return true;
}

// `S` as a recurrence of `L`, provided that the listed predicates hold.
const SCEV *ArgvecScevAssumeAffine(ArgvecUnit *Unit, const SCEV *S, Loop *L, ArgvecList Predicates) {
  SmallVector<const SCEVPredicate *> Needed;
  const SCEV *Recurrence = evolution(Unit).convertSCEVToAddRecWithPredicates(S, L, Needed);
  Predicates.extend(Needed);
  return Recurrence;
}

const SCEV *ArgvecScevReplace(ArgvecUnit *Unit, const SCEV *S, Value *Old, const SCEV *New) {
  ValueToSCEVMapTy Map{{Old, New}};
  return SCEVParameterRewriter::rewrite(S, evolution(Unit), Map);
}

// An upper bound on the back edges taken, provided that the listed predicates hold.
const SCEV *ArgvecMaxBackEdges(ArgvecUnit *Unit, Loop *L, ArgvecList Predicates) {
  if (const SCEV *Plain = computed(evolution(Unit).getSymbolicMaxBackedgeTakenCount(L)))
    return Plain;
  SmallVector<const SCEVPredicate *, 4> Needed;
  const SCEV *Count = evolution(Unit).getPredicatedSymbolicMaxBackedgeTakenCount(L, Needed);
  Predicates.extend(Needed);
  return computed(Count);
}

unsigned ArgvecConstantMaxTrips(ArgvecUnit *Unit, Loop *L) { return evolution(Unit).getSmallConstantMaxTripCount(L); }

const SCEV *ArgvecExitCount(ArgvecUnit *Unit, Loop *L, BasicBlock *Exiting) {
  return computed(evolution(Unit).getExitCount(L, Exiting));
}

void ArgvecForgetLoop(ArgvecUnit *Unit, Loop *L) { evolution(Unit).forgetLoop(L); }
bool ArgvecScevIsExpandable(ArgvecUnit *Unit, const SCEV *S) { return expander(Unit).isSafeToExpand(S); }

Value *ArgvecScevExpand(ArgvecUnit *Unit, const SCEV *S, Instruction *Before) {
  return expander(Unit).expandCodeFor(S, S->getType(), Before->getIterator());
}

// The result is true where the predicate fails.
Value *ArgvecPredicateExpand(ArgvecUnit *Unit, const SCEVPredicate *Predicate, Instruction *Before) {
  return expander(Unit).expandCodeForPredicate(Predicate, Before);
}
}
