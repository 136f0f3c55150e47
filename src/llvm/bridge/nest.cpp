// Alias analysis without types, and an instruction whose operands differ between versions of LLVM.
#include "bridge.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

extern "C" {
// Lanes outside the mask are not read, and are zero.
Value *ArgvecBuildMaskedLoad(IRBuilder<> *Builder, Type *Ty, Value *Address, Value *Mask) {
  return Builder->CreateMaskedLoad(Ty, Address, Align(1), Mask, Constant::getNullValue(Ty));
}
}
