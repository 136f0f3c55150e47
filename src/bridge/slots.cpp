// Promotion of stack slots, as unoptimized code needs, and a scratch copy to try it on.
#include "bridge.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Mem2Reg.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

extern "C" {
bool ArgvecIsPromotable(AllocaInst *Slot) { return isAllocaPromotable(Slot); }

void ArgvecPromoteSlots(ArgvecUnit *Unit) {
  Unit->Analyses.invalidate(Unit->F, PromotePass().run(Unit->F, Unit->Analyses));
}

void ArgvecWithCopy(ArgvecUnit *Unit, ArgvecClosure Visit) {
  ValueToValueMapTy Map;
  ArgvecUnit Copy{*CloneFunction(&Unit->F, Map), Unit->Analyses, Unit->Machine};
  Visit(&Copy);
  Unit->Analyses.clear(Copy.F, Copy.F.getName());
  Copy.F.eraseFromParent();
}
}
