// Types, constants and instructions that the C API cannot make in one call.
#include "bridge.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

using namespace llvm;

extern "C" {
Type *ArgvecIntType(Type *Any, unsigned Bits) { return IntegerType::get(Any->getContext(), Bits); }
Type *ArgvecPointerType(Type *Any) { return PointerType::getUnqual(Any->getContext()); }
Type *ArgvecStructType(Type *Any, ArrayRef<Type *> Fields) { return StructType::get(Any->getContext(), Fields); }
bool ArgvecIsSized(Type *Ty) { return Ty->isSized(); }
bool ArgvecIsIntrinsic(ArgvecText Name) { return intrinsicOf(Name) != 0; }

bool ArgvecCanCast(LLVMOpcode Opcode, Type *From, Type *To) {
  return Instruction::isCast(opcodeOf(Opcode)) &&
         CastInst::castIsValid(Instruction::CastOps(opcodeOf(Opcode)), From, To);
}

Constant *ArgvecConstant(Type *Ty, uint64_t Bits) {
  return ConstantExpr::getBitCast(
      ConstantInt::get(Ty->getContext(), APInt(64, Bits).zextOrTrunc(Ty->getScalarSizeInBits())), Ty);
}

Constant *ArgvecConstantVector(ArrayRef<Constant *> Lanes) { return ConstantVector::get(Lanes); }

GlobalVariable *ArgvecConstantTable(BasicBlock *User, ArrayRef<Constant *> Entries) {
  ArrayType *Ty = ArrayType::get(Entries[0]->getType(), Entries.size());
  auto *Table = new GlobalVariable(*User->getModule(), Ty, /*isConstant=*/true, GlobalValue::PrivateLinkage,
                                   ConstantArray::get(Ty, Entries), "argvec.table");
  Table->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  return Table;
}

LLVMBuilderRef ArgvecCreateBuilder(Type *Any) { return LLVMCreateBuilderInContext(wrap(&Any->getContext())); }

// Overloads are deduced from the result and argument types.
Value *ArgvecBuildIntrinsic(IRBuilder<> *Builder, ArgvecText Name, Type *Result, ArrayRef<Value *> Arguments) {
  return Builder->CreateIntrinsic(Result, intrinsicOf(Name), Arguments);
}

Value *ArgvecBuildOffset(IRBuilder<> *Builder, Value *Pointer, Value *Bytes) {
  return Builder->CreatePtrAdd(Pointer, Bytes);
}
Value *ArgvecBuildSlot(IRBuilder<> *Builder, Type *Ty, ArgvecText Name) {
  return Builder->CreateAlloca(Ty, nullptr, Name.ref());
}

Value *ArgvecBuildLoad(IRBuilder<> *Builder, Type *Ty, Value *Address, unsigned Alignment) {
  return Builder->CreateAlignedLoad(Ty, Address, Align(Alignment));
}

Value *ArgvecBuildStore(IRBuilder<> *Builder, Value *V, Value *Address, unsigned Alignment) {
  return Builder->CreateAlignedStore(V, Address, Align(Alignment));
}

// Lanes outside the mask are not read, and are zero.
Value *ArgvecBuildMaskedLoad(IRBuilder<> *Builder, Type *Ty, Value *Address, Value *Mask) {
  return Builder->CreateMaskedLoad(Ty, Address, Align(1), Mask, Constant::getNullValue(Ty));
}

Value *ArgvecBuildMaskedStore(IRBuilder<> *Builder, Value *V, Value *Address, unsigned Alignment, Value *Mask) {
  return Builder->CreateMaskedStore(V, Address, Align(Alignment), Mask);
}

Value *ArgvecBuildPlaceholder(IRBuilder<> *Builder, Type *Ty) {
  return Builder->CreateLoad(Ty, ConstantPointerNull::get(Builder->getPtrTy()), /*isVolatile=*/true);
}

Value *ArgvecBuildEmptyAssembly(IRBuilder<> *Builder, Value *V, ArgvecText Constraints) {
  FunctionType *Signature = FunctionType::get(V->getType(), V->getType(), /*isVarArg=*/false);
  CallInst *Call = Builder->CreateCall(InlineAsm::get(Signature, "", Constraints.ref(), /*hasSideEffects=*/false), V);
  Call->setDoesNotThrow();
  Call->setDoesNotAccessMemory();
  Call->addFnAttr(Attribute::WillReturn);
  return Call;
}
}
