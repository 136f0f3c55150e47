// Moves a region of blocks into a function of its own.
#include "bridge.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/LazyCallGraph.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/EHPersonalities.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

// Lines are kept, for profilers and backtraces. Variables are not.
static void adoptLines(Function &New, DISubprogram &Old) {
  DIBuilder Builder(*New.getParent(), /*AllowUnresolved=*/false, Old.getUnit());
  DISubprogram *Own = Builder.createFunction(
      Old.getUnit(), Old.getName(), New.getName(), Old.getFile(), Old.getLine(),
      Builder.createSubroutineType(Builder.getOrCreateTypeArray({})), Old.getScopeLine(), DINode::FlagZero,
      DISubprogram::toSPFlags(/*IsLocalToUnit=*/true, /*IsDefinition=*/true, /*IsOptimized=*/true));
  New.setSubprogram(Own);
  Builder.finalizeSubprogram(Own);
  DenseMap<const MDNode *, MDNode *> Moved;
  auto Move = [&](const DebugLoc &At) {
    return DebugLoc::replaceInlinedAtSubprogram(At, *Own, New.getContext(), Moved);
  };
  for (Instruction &I : instructions(New)) {
    if (I.getDebugLoc())
      I.setDebugLoc(Move(I.getDebugLoc()));
    updateLoopMetadataDebugLocations(I, [&](Metadata *Part) -> Metadata * {
      auto *At = dyn_cast_or_null<DILocation>(Part);
      return At ? Move(At).get() : Part;
    });
  }
}

static Attribute attributeAt(Function *F, unsigned Index) { return F->getAttributes().getFnAttrs().begin()[Index]; }

extern "C" {
// Returns the call, which replaces `Result`. The function has the caller's attributes, and one parameter for each
// argument.
CallInst *ArgvecOutline(ArgvecUnit *Unit, ArrayRef<BasicBlock *> Blocks, ArrayRef<Value *> Passed, Instruction *Result,
                        ArgvecText Suffix) {
  Function &Old = Unit->F;
  auto Types = map_to_vector(Passed, [](Value *Argument) { return Argument->getType(); });
  Function *New = Function::Create(FunctionType::get(Result->getType(), Types, false), GlobalValue::InternalLinkage,
                                   Old.getAddressSpace(), Old.getName() + Suffix.ref());
  Old.getParent()->getFunctionList().insertAfter(Old.getIterator(), New);
  Unit->Added.push_back(New);
  New->addFnAttrs(AttrBuilder(Old.getContext(), Old.getAttributes().getFnAttrs()));
  New->setSection(Old.getSection());
  New->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  for (BasicBlock *Block : Blocks)
    New->splice(New->end(), &Old, Block->getIterator());
  CallInst *Call = IRBuilder<>(Result).CreateCall(New, Passed);
  Result->replaceAllUsesWith(Call);
  Result->eraseFromParent();
  // Even a function without debug information holds that of what was inlined into it.
  for (Instruction &I : instructions(*New)) {
    I.dropDbgRecords();
    I.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
  }
  if (DISubprogram *Lines = Old.getSubprogram()) {
    adoptLines(*New, *Lines);
    if (!Call->getDebugLoc())
      Call->setDebugLoc(DILocation::get(Old.getContext(), 0, 0, Lines));
  }
  return Call;
}

ArgvecList ArgvecParameters(Function *F) { return ArgvecList::of(make_pointer_range(F->args())); }
unsigned ArgvecAttributeCount(Function *F) { return F->getAttributes().getFnAttrs().getNumAttributes(); }

// An attribute has either a kind or a key.
ArgvecText ArgvecAttributeKind(Function *F, unsigned Index) {
  Attribute Held = attributeAt(F, Index);
  return Held.isStringAttribute() ? "" : Attribute::getNameFromAttrKind(Held.getKindAsEnum());
}

ArgvecText ArgvecAttributeKey(Function *F, unsigned Index) {
  Attribute Held = attributeAt(F, Index);
  return Held.isStringAttribute() ? Held.getKindAsString() : "";
}

void ArgvecRemoveAttribute(Function *F, unsigned Index) {
  F->removeFnAttrs(AttributeMask().addAttribute(attributeAt(F, Index)));
}

void ArgvecSetOnlyReads(Function *F) { F->setOnlyReadsMemory(); }

// Inlines its call, if that is still there, and deletes it.
void ArgvecInline(ArgvecUnit *Unit, Function *Callee) {
  AttributeFuncs::mergeAttributesForInlining(Unit->F, *Callee);
  InlineFunctionInfo Info;
  if (Callee->use_empty() || InlineFunction(*cast<CallInst>(Callee->user_back()), Info).isSuccess()) {
    erase(Unit->Added, Callee);
    Callee->eraseFromParent();
  }
}

bool ArgvecHasCallGraph(ArgvecUnit *Unit) {
  return Unit->get<ModuleAnalysisManagerFunctionProxy>().cachedResultExists<LazyCallGraphAnalysis>(
      *Unit->F.getParent());
}

bool ArgvecHasFunclets(ArgvecUnit *Unit) {
  return Unit->F.hasPersonalityFn() && isFuncletEHPersonality(classifyEHPersonality(Unit->F.getPersonalityFn()));
}
}
