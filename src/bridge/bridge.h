// What the bridge's files share. Every function is a plain accessor; decisions are made in Rust.
#pragma once

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/PassManager.h"

#include <cstddef>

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
} // namespace llvm

// One function, for the length of one run of the pass.
struct ArgvecUnit {
  llvm::Function &F;
  llvm::FunctionAnalysisManager &Analyses;
  llvm::TargetMachine *Machine;
  llvm::Function *Copy = nullptr;
  // The blocks whose address is taken, each with its copy.
  llvm::SmallVector<std::pair<llvm::BasicBlock *, llvm::BasicBlock *>> Addressed = {};
  llvm::SmallVector<llvm::Function *> Added = {};
  template <class Analysis> typename Analysis::Result &get() { return Analyses.getResult<Analysis>(F); }
};

// Appends to a Rust `Vec` of pointers.
struct ArgvecList {
  void *Vec;
  void (*Push)(void *Vec, const void *Item);
  template <class Range> void extend(Range &&Items) const {
    for (const auto *Item : Items)
      Push(Vec, Item);
  }
};

// A Rust closure, to be called once.
struct ArgvecClosure {
  void *Context;
  void (*Call)(void *Context, void *Argument);
  void operator()(void *Argument) const { Call(Context, Argument); }
};
