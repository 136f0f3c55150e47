// What the bridge's files share. Every function is a plain accessor; decisions are made in Rust.
#pragma once

#include "llvm-c/Core.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/PassManager.h"

#include <cstddef>
#include <memory>

// Data is bound as the plugin loads, and LLVM 19 lacks this. The plugin must load there to say that it is the wrong
// one.
asm(".weak _ZN4llvm11APFloatBase18semPPCDoubleDoubleE");

// A borrowed string that need not end in NUL.
struct ArgvecText {
  const char *Data;
  size_t Size;
  ArgvecText(llvm::StringRef Text) : Data(Text.data()), Size(Text.size()) {}
  llvm::StringRef ref() const { return {Data, Size}; }
};

namespace llvm {
class BasicBlock;
class TargetMachine;
namespace Intrinsic {
using ID = unsigned;
} // namespace Intrinsic
} // namespace llvm

// LLVM's own number for one of the C API's opcodes.
inline unsigned opcodeOf(LLVMOpcode Opcode) {
  switch (Opcode) {
#define HANDLE_INST(Number, Name, Class)                                                                               \
  case LLVM##Name:                                                                                                     \
    return Number;
#include "llvm/IR/Instruction.def"
  }
  return 0;
}

inline llvm::Intrinsic::ID intrinsicOf(ArgvecText Name) { return LLVMLookupIntrinsicID(Name.Data, Name.Size); }

// A CPU and its costs, as `unit.cpp` defines it.
struct ArgvecSubtarget;

// One function, for the length of one run of the pass.
struct ArgvecUnit {
  llvm::Function &F;
  llvm::FunctionAnalysisManager &Analyses;
  llvm::TargetMachine *Machine;
  // What undoing needs: a copy of the body, each block whose address is taken with its copy, and the new functions.
  llvm::Function *Copy = nullptr;
  llvm::SmallVector<std::pair<llvm::BasicBlock *, llvm::BasicBlock *>> Addressed = {};
  llvm::SmallVector<llvm::Function *> Added = {};
  llvm::SmallVector<std::shared_ptr<ArgvecSubtarget>> Subtargets = {};
  template <class Analysis> typename Analysis::Result &get() { return Analyses.getResult<Analysis>(F); }
};

extern "C" void ArgvecDropCopy(ArgvecUnit *Unit);
extern "C" bool ArgvecMergeEqual(llvm::Module *M, ArgvecText Key);

// Pointers in memory from `malloc`, which Rust frees.
struct ArgvecList {
  const void **Items;
  size_t Size;
  template <class Range> static ArgvecList of(Range &&From) {
    llvm::SmallVector<const void *, 16> All(From.begin(), From.end());
    auto *Items = static_cast<const void **>(llvm::safe_malloc(All.size_in_bytes()));
    llvm::copy(All, Items);
    return {Items, All.size()};
  }
};

// A Rust closure, to be called once.
struct ArgvecClosure {
  void *Context;
  void (*Call)(void *Context, void *Argument);
  void operator()(void *Argument) const { Call(Context, Argument); }
};
