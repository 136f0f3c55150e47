// Registers the pass with a PassBuilder, and runs pipelines for the binary.
#include "bridge.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

#include <memory>

using namespace llvm;

// These mirror `Options`, `Place` and `Callbacks` in Rust.
struct ArgvecOptions {
  int Stage;
  bool Loops, Chains, Dispatches, Vectorizes;
};

enum class ArgvecPlace : int { VectorizerStart, Last, LastBeforeFullLink, LastOfFullLink };

struct ArgvecCallbacks {
  void *Pass;
  bool (*Named)(ArgvecText Name, ArgvecOptions *Options);
  bool (*Placed)(ArgvecPlace Place, bool *Memory, ArgvecOptions *Options);
  bool (*Run)(void *Pass, ArgvecUnit *Unit, ArgvecOptions Options);
  ArgvecText Mergeable;
};

// A PassBuilder keeps these private, but an explicit instantiation may name any member.
TargetMachine *machineOf(PassBuilder &Builder);
bool vectorizes(PassBuilder &Builder);
template <TargetMachine *PassBuilder::*Machine, PipelineTuningOptions PassBuilder::*Tuning> struct ArgvecPrivate {
  friend TargetMachine *machineOf(PassBuilder &Builder) { return Builder.*Machine; }
  friend bool vectorizes(PassBuilder &Builder) { return (Builder.*Tuning).LoopVectorization; }
};
template struct ArgvecPrivate<&PassBuilder::TM, &PassBuilder::PTO>;

namespace {
struct ArgvecPass : PassInfoMixin<ArgvecPass> {
  ArgvecCallbacks Callbacks;
  TargetMachine *Machine;
  ArgvecOptions Options = {};
  static StringRef name() { return "argvec"; }
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    ArgvecUnit Unit{F, Analyses, Machine};
    bool HasChanged = Callbacks.Run(Callbacks.Pass, &Unit, Options);
    ArgvecDropCopy(&Unit);
    return HasChanged ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

struct ArgvecMergePass : PassInfoMixin<ArgvecMergePass> {
  ArgvecText Key;
  static StringRef name() { return "argvec-merge"; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
    return ArgvecMergeEqual(&M, Key) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};
} // namespace

extern "C" {
void ArgvecRegister(PassBuilder *Builder, ArgvecCallbacks Callbacks) {
  const ArgvecPass Blank{{}, Callbacks, machineOf(*Builder)};
  Builder->registerPipelineParsingCallback(
      [=](StringRef Name, FunctionPassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        ArgvecPass Pass = Blank;
        bool IsKnown = Callbacks.Named(Name, &Pass.Options);
        if (IsKnown)
          Passes.addPass(ArgvecPass(Pass));
        return IsKnown;
      });
  const ArgvecMergePass Merge{{}, Callbacks.Mergeable};
  Builder->registerPipelineParsingCallback(
      [=](StringRef Name, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == ArgvecMergePass::name())
          Passes.addPass(ArgvecMergePass(Merge));
        return Name == ArgvecMergePass::name();
      });
  auto Place = [=, Memory = std::make_shared<bool>()](auto &Passes, OptimizationLevel Level, ArgvecPlace Where) {
    ArgvecPass Pass = Blank;
    if (Level == OptimizationLevel::O0)
      return;
    bool Runs = Callbacks.Placed(Where, Memory.get(), &Pass.Options);
    Pass.Options.Vectorizes = vectorizes(*Builder);
    if constexpr (std::is_same_v<decltype(Passes), ModulePassManager &>) {
      if (Runs)
        Passes.addPass(createModuleToFunctionPassAdaptor(ArgvecPass(Pass)));
      Passes.addPass(ArgvecMergePass(Merge));
    } else if (Runs) {
      Passes.addPass(ArgvecPass(Pass));
    }
  };
  Builder->registerVectorizerStartEPCallback([=](FunctionPassManager &Passes, OptimizationLevel Level) {
    Place(Passes, Level, ArgvecPlace::VectorizerStart);
  });
  // LLVM 19 passes no phase.
  Builder->registerOptimizerLastEPCallback([=](ModulePassManager &Passes, OptimizationLevel Level, auto... Phase) {
    bool IsPreLink = ((Phase == ThinOrFullLTOPhase::FullLTOPreLink) || ...);
    Place(Passes, Level, IsPreLink ? ArgvecPlace::LastBeforeFullLink : ArgvecPlace::Last);
  });
  Builder->registerFullLinkTimeOptimizationLastEPCallback(
      [=](ModulePassManager &Passes, OptimizationLevel Level) { Place(Passes, Level, ArgvecPlace::LastOfFullLink); });
}

LLVMErrorRef ArgvecRunPipeline(Module *M, TargetMachine *Machine, ArgvecText Pipeline, ArgvecCallbacks Callbacks) {
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PassBuilder Builder(Machine);
  ArgvecRegister(&Builder, Callbacks);
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(Components);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  ModulePassManager Passes;
  if (Error Failure = Builder.parsePassPipeline(Passes, Pipeline.ref()))
    return wrap(std::move(Failure));
  Passes.run(*M, Modules);
  return nullptr;
}
}
