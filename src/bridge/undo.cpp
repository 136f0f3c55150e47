// Keeps a copy of a function's body, and puts it back.
#include "bridge.h"

#include "llvm/IR/Function.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

extern "C" {
// The copy is a function of the module, so that whatever walks the users of a global finds nothing strange. It shares
// the original's metadata. A block whose address is taken cannot move between functions, and rules the copy out.
void ArgvecKeepCopy(ArgvecUnit *Unit) {
  Function &F = Unit->F;
  if (Unit->Copy || any_of(F, [](BasicBlock &Block) { return Block.hasAddressTaken(); }))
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
  }
  remapInstructionsInBlocks(Blocks, Map);
}

// Returns whether there was a copy.
bool ArgvecRestoreCopy(ArgvecUnit *Unit) {
  Function &F = Unit->F;
  if (!Unit->Copy)
    return false;
  Unit->Analyses.clear(F, F.getName());
  for (BasicBlock &Block : F)
    Block.dropAllReferences();
  F.erase(F.begin(), F.end());
  F.splice(F.end(), Unit->Copy);
  for (auto [Own, Copied] : zip(F.args(), Unit->Copy->args()))
    Copied.replaceAllUsesWith(&Own);
  return true;
}

void ArgvecDropCopy(ArgvecUnit *Unit) {
  if (Function *Copy = std::exchange(Unit->Copy, nullptr))
    Copy->eraseFromParent();
}
}
