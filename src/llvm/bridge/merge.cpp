// Lets equal functions share one body.
#include "bridge.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/FunctionComparator.h"

#include <set>

using namespace llvm;

// Of the module's own functions with the attribute `Key`, keeps the first of each kind. Returns whether any went.
extern "C" bool ArgvecMergeEqual(Module *M, ArgvecText Key) {
  GlobalNumberState Numbers;
  auto Precedes = [&](Function *A, Function *B) { return FunctionComparator(A, B, &Numbers).compare() < 0; };
  std::set<Function *, decltype(Precedes)> Kinds(Precedes);
  SmallVector<std::pair<Function *, Function *>> Equal;
  for (Function &F : *M)
    if (F.hasLocalLinkage() && F.hasFnAttribute(Key.ref()))
      if (auto [First, IsNew] = Kinds.insert(&F);
          !IsNew && (*First)->getType() == F.getType() && (*First)->getFunctionType() == F.getFunctionType())
        Equal.emplace_back(&F, *First);
  for (auto [Later, First] : Equal) {
    // The comparison does not look into these, and what they say may hold for one caller only.
    for (Instruction &I : instructions(First))
      I.setAAMetadata(AAMDNodes());
    Later->replaceAllUsesWith(First);
    Later->eraseFromParent();
  }
  return !Equal.empty();
}
