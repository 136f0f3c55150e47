// Targets, CPUs and symbol names, for the binary.
#include "bridge.h"

#include "llvm-c/Core.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

extern "C" {
void ArgvecInitializeTargets() {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  InitializeAllAsmParsers();
}

bool ArgvecKnowsCpu(TargetMachine *Machine, ArgvecText Cpu) {
  return Machine->getMCSubtargetInfo()->isCPUStringValid(Cpu.ref());
}

bool ArgvecHasFeature(TargetMachine *Machine, ArgvecText Name) {
  const MCSubtargetInfo &Subtarget = *Machine->getMCSubtargetInfo();
  return any_of(Subtarget.getAllProcessorFeatures(), [&](const SubtargetFeatureKV &Feature) {
    return Name.ref() == Feature.Key && Subtarget.hasFeature(Feature.Value);
  });
}

char *ArgvecDemangle(ArgvecText Symbol) { return LLVMCreateMessage(demangle(Symbol.ref()).c_str()); }
}
