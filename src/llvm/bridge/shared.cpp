// What the functions of a module share, and the instructions that ask a CPU about itself.
#include "bridge.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

extern "C" {
// A host may have been linked without it.
[[gnu::weak]] void LLVMInitializeX86AsmParser();

// flang does not register the parser of `asm`. Returns whether the host's back end has one now.
bool ArgvecProvideX86Assembler(ArgvecUnit *Unit) {
  auto HasParser = [&] { return Unit->Machine && Unit->Machine->getTarget().hasMCAsmParser(); };
  if (!HasParser() && LLVMInitializeX86AsmParser)
    LLVMInitializeX86AsmParser();
  return HasParser();
}

bool ArgvecHasSymbol(ArgvecUnit *Unit, ArgvecText Name) { return Unit->F.getParent()->getNamedValue(Name.ref()); }

// The entry of the module's own function of that name, if it takes nothing and returns `Result`.
BasicBlock *ArgvecFindRoutine(ArgvecUnit *Unit, ArgvecText Name, Type *Result) {
  Function *Found = Unit->F.getParent()->getFunction(Name.ref());
  bool Fits = Found && Found->hasLocalLinkage() && Found->getFunctionType() == FunctionType::get(Result, false);
  return Fits ? &Found->getEntryBlock() : nullptr;
}

// Returns the `ret` that is the whole of such a function.
Instruction *ArgvecAddRoutine(ArgvecUnit *Unit, ArgvecText Name, Type *Result) {
  Function *New = Function::createWithDefaultAttr(FunctionType::get(Result, false), GlobalValue::InternalLinkage,
                                                  /*AddrSpace=*/0, Name.ref(), Unit->F.getParent());
  Unit->Added.push_back(New);
  New->setCallingConv(CallingConv::PreserveMost);
  return IRBuilder<>(BasicBlock::Create(New->getContext(), "", New)).CreateRet(PoisonValue::get(Result));
}

GlobalVariable *ArgvecAddVariable(ArgvecUnit *Unit, ArgvecText Name, Type *Ty) {
  return new GlobalVariable(*Unit->F.getParent(), Ty, /*isConstant=*/false, GlobalValue::InternalLinkage,
                            Constant::getNullValue(Ty), Name.ref());
}

Value *ArgvecBuildAssembly(IRBuilder<> *Builder, ArgvecText Text, ArgvecText Constraints, Type *Result,
                           ArrayRef<Value *> Arguments, bool Calls) {
  auto Types = map_to_vector(Arguments, [](Value *Argument) { return Argument->getType(); });
  FunctionType *Signature = FunctionType::get(Result, Types, /*isVarArg=*/false);
  CallInst *Call = Builder->CreateCall(
      InlineAsm::get(Signature, Text.ref(), Constraints.ref(), /*hasSideEffects=*/true, /*isAlignStack=*/Calls),
      Arguments);
  Call->setDoesNotThrow();
  Call->setOnlyAccessesInaccessibleMemory();
  Call->addFnAttr(Attribute::WillReturn);
  return Call;
}

void ArgvecMakeRacing(Instruction *Access) {
  LLVMSetOrdering(wrap(Access), LLVMAtomicOrderingUnordered);
  LLVMSetVolatile(wrap(Access), true);
}

void ArgvecForbidInlining(CallBase *Call) {
  Call->removeFnAttr(Attribute::AlwaysInline);
  Call->setIsNoInline();
}

bool ArgvecCallsAssembly(Value *V) { return isa<CallBase>(V) && cast<CallBase>(V)->isInlineAsm(); }
ArgvecList ArgvecTypeParts(Type *Ty) { return ArgvecList::of(Ty->subtypes()); }
}
