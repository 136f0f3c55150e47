// Copies of a function: one to put back, and one to try something on.
#include "bridge.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

extern "C" {
// The copy is a function of the module, so that whatever walks the users of a global finds nothing strange. It shares
// the original's metadata, and the addresses of its blocks.
void ArgvecKeepCopy(ArgvecUnit *Unit) {
  Function &F = Unit->F;
  if (Unit->Copy)
    return;
  Unit->Copy =
      Function::Create(F.getFunctionType(), GlobalValue::PrivateLinkage, F.getAddressSpace(), "", F.getParent());
  ValueToValueMapTy Map;
  for (auto [Own, Copied] : zip(F.args(), Unit->Copy->args()))
    Map[&Own] = &Copied;
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock &Block : F) {
    Blocks.push_back(CloneBasicBlock(&Block, Map, "", Unit->Copy));
    Map[&Block] = Blocks.back();
    if (BlockAddress *Address = BlockAddress::lookup(&Block)) {
      Map[Address] = Address;
      Unit->Addressed.emplace_back(&Block, Blocks.back());
    }
  }
  remapInstructionsInBlocks(Blocks, Map);
}

// Also deletes the functions that were added since. Returns whether there was a copy.
bool ArgvecRestoreCopy(ArgvecUnit *Unit) {
  Function &F = Unit->F;
  if (!Unit->Copy)
    return false;
  Unit->Analyses.clear(F, F.getName());
  for (auto [Own, Copied] : Unit->Addressed)
    Own->replaceAllUsesWith(Copied);
  for (Function *Outlined : Unit->Added)
    Outlined->dropAllReferences();
  for (BasicBlock &Block : F)
    Block.dropAllReferences();
  BasicBlock &Entry = Unit->Copy->getEntryBlock();
  F.splice(F.end(), Unit->Copy);
  F.erase(F.begin(), Entry.getIterator());
  for (auto [Own, Copied] : zip(F.args(), Unit->Copy->args()))
    Copied.replaceAllUsesWith(&Own);
  for (Function *Outlined : Unit->Added)
    Outlined->eraseFromParent();
  ArgvecDropCopy(Unit);
  return true;
}

void ArgvecDropCopy(ArgvecUnit *Unit) {
  if (Function *Copy = std::exchange(Unit->Copy, nullptr))
    Copy->eraseFromParent();
}

void ArgvecWithCopy(ArgvecUnit *Unit, ArgvecClosure Visit) {
  ValueToValueMapTy Map;
  ArgvecUnit Copy{*CloneFunction(&Unit->F, Map), Unit->Analyses, Unit->Machine};
  Visit(&Copy);
  ArgvecDropCopy(&Copy);
  Unit->Analyses.clear(Copy.F, Copy.F.getName());
  Copy.F.eraseFromParent();
}

void ArgvecInvalidate(ArgvecUnit *Unit) { Unit->Analyses.invalidate(Unit->F, PreservedAnalyses::none()); }
}
