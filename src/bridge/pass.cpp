// Registers the pass with a PassBuilder, and runs pipelines for the binary.
#include "bridge.h"

#include "llvm/IR/OptBisect.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

#include <memory>

using namespace llvm;

// Where in a pipeline the pass was placed. Mirrors `Stage` in Rust.
enum class ArgvecStage : int { Named, BeforeVectorizers, AfterVectorizers };

// Which rewrites are switched on. Mirrors `Options` in Rust.
struct ArgvecOptions {
  bool Loops = true;
  bool Chains = true;
};

// Returns whether it changed the function.
struct ArgvecCallback {
  bool (*Run)(void *Context, ArgvecUnit *Unit, ArgvecStage Stage, ArgvecOptions Options);
  void *Context;
};

// A PassBuilder keeps its target machine private, but an explicit instantiation may name any member.
TargetMachine *machineOf(PassBuilder &Builder);
template <TargetMachine *PassBuilder::*Member> struct ArgvecMachineOf {
  friend TargetMachine *machineOf(PassBuilder &Builder) { return Builder.*Member; }
};
template struct ArgvecMachineOf<&PassBuilder::TM>;

namespace {
constexpr StringLiteral LoopsName = "argvec-loops";
constexpr StringLiteral ChainsName = "argvec-chains";

// `-opt-disable` and `-opt-bisect-limit`. Options of our own would not do: lld and rustc parse theirs before they load
// plugins.
bool gateAllows(Function &F, StringRef Name) {
  OptPassGate &Gate = F.getContext().getOptPassGate();
  return !Gate.isEnabled() || Gate.shouldRunPass(Name, F.getName());
}

struct ArgvecPass : PassInfoMixin<ArgvecPass> {
  ArgvecCallback Callback;
  TargetMachine *Machine;
  ArgvecStage Stage;
  ArgvecOptions Options;
  ArgvecPass(ArgvecCallback Callback, TargetMachine *Machine, ArgvecStage Stage, ArgvecOptions Options = {})
      : Callback(Callback), Machine(Machine), Stage(Stage), Options(Options) {}
  static StringRef name() { return "argvec"; }
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    ArgvecUnit Unit{F, Analyses, Machine};
    ArgvecOptions Allowed{Options.Loops && gateAllows(F, LoopsName), Options.Chains && gateAllows(F, ChainsName)};
    return Callback.Run(Callback.Context, &Unit, Stage, Allowed) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

void registerNames(PassBuilder &Builder, ArgvecCallback Callback) {
  TargetMachine *Machine = machineOf(Builder);
  Builder.registerPipelineParsingCallback(
      [=](StringRef Name, FunctionPassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (Name != ArgvecPass::name() && Name != LoopsName && Name != ChainsName)
          return false;
        Passes.addPass(ArgvecPass(Callback, Machine, ArgvecStage::Named, {Name != ChainsName, Name != LoopsName}));
        return true;
      });
}

void registerPlaces(PassBuilder &Builder, ArgvecCallback Callback) {
  TargetMachine *Machine = machineOf(Builder);
  auto Add = [=](ModulePassManager &Passes, OptimizationLevel Level, ArgvecStage Stage) {
    if (Level != OptimizationLevel::O0)
      Passes.addPass(createModuleToFunctionPassAdaptor(ArgvecPass(Callback, Machine, Stage)));
  };
  auto HasVectorizers = std::make_shared<bool>(false);
  Builder.registerVectorizerStartEPCallback([=](FunctionPassManager &Passes, OptimizationLevel Level) {
    *HasVectorizers = true;
    if (Level != OptimizationLevel::O0)
      Passes.addPass(ArgvecPass(Callback, Machine, ArgvecStage::BeforeVectorizers));
  });
  // LLVM 19 passes no phase.
  Builder.registerOptimizerLastEPCallback([=](ModulePassManager &Passes, OptimizationLevel Level, auto... Phase) {
    // ThinLTO leaves its vectorizers to the linker, which may not have the plugin.
    if (!std::exchange(*HasVectorizers, false))
      Add(Passes, Level, ArgvecStage::BeforeVectorizers);
    else if (((Phase != ThinOrFullLTOPhase::FullLTOPreLink) && ...))
      Add(Passes, Level, ArgvecStage::AfterVectorizers);
  });
  Builder.registerFullLinkTimeOptimizationLastEPCallback([=](ModulePassManager &Passes, OptimizationLevel Level) {
    *HasVectorizers = false;
    Add(Passes, Level, ArgvecStage::AfterVectorizers);
  });
}
} // namespace

extern "C" {
void ArgvecRegister(PassBuilder *Builder, ArgvecCallback Callback) {
  registerNames(*Builder, Callback);
  registerPlaces(*Builder, Callback);
}

LLVMErrorRef ArgvecRunPipeline(Module *M, TargetMachine *Machine, ArgvecText Pipeline, ArgvecCallback Callback) {
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PassBuilder Builder(Machine);
  ArgvecRegister(&Builder, Callback);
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
