// Registers the pass with a PassBuilder, and runs pipelines for the binary.
#include "bridge.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

// Where in a pipeline the pass was placed. Mirrors `Stage` in Rust.
enum class ArgvecStage : int { Named, BeforeVectorizers, AfterVectorizers };

// Returns whether it changed the function.
struct ArgvecCallback {
  bool (*Run)(void *Context, ArgvecUnit *Unit, ArgvecStage Stage);
  void *Context;
};

namespace {
struct ArgvecPass : PassInfoMixin<ArgvecPass> {
  ArgvecCallback Callback;
  ArgvecStage Stage;
  ArgvecPass(ArgvecCallback Callback, ArgvecStage Stage) : Callback(Callback), Stage(Stage) {}
  static StringRef name() { return "argvec"; }
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    ArgvecUnit Unit{F, Analyses};
    return Callback.Run(Callback.Context, &Unit, Stage) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

void registerName(PassBuilder &Builder, ArgvecCallback Callback) {
  Builder.registerPipelineParsingCallback(
      [Callback](StringRef Name, FunctionPassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (Name != ArgvecPass::name())
          return false;
        Passes.addPass(ArgvecPass(Callback, ArgvecStage::Named));
        return true;
      });
}

void registerPlaces(PassBuilder &Builder, ArgvecCallback Callback) {
  auto Add = [Callback](ModulePassManager &Passes, OptimizationLevel Level, ArgvecStage Stage) {
    if (Level != OptimizationLevel::O0)
      Passes.addPass(createModuleToFunctionPassAdaptor(ArgvecPass(Callback, Stage)));
  };
  Builder.registerVectorizerStartEPCallback([Callback](FunctionPassManager &Passes, OptimizationLevel Level) {
    if (Level != OptimizationLevel::O0)
      Passes.addPass(ArgvecPass(Callback, ArgvecStage::BeforeVectorizers));
  });
  Builder.registerOptimizerLastEPCallback(
      [Add](ModulePassManager &Passes, OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
        // ThinLTO leaves its vectorizers to the linker, which may not have the plugin.
        if (Phase == ThinOrFullLTOPhase::ThinLTOPreLink)
          Add(Passes, Level, ArgvecStage::BeforeVectorizers);
        else if (Phase != ThinOrFullLTOPhase::FullLTOPreLink)
          Add(Passes, Level, ArgvecStage::AfterVectorizers);
      });
  Builder.registerFullLinkTimeOptimizationLastEPCallback(
      [Add](ModulePassManager &Passes, OptimizationLevel Level) { Add(Passes, Level, ArgvecStage::AfterVectorizers); });
}
} // namespace

extern "C" {
void ArgvecRegister(PassBuilder *Builder, ArgvecCallback Callback) {
  registerName(*Builder, Callback);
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
