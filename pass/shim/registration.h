// Puts the pass into LLVM's pipelines.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"

namespace pathprof {
using namespace llvm;

// The same as `Hook` in src/llvm/plugin.rs.
enum class Hook : uint32_t { Named, BeforeOptimizer, AfterOptimizer };

extern "C" bool pathprof_run_on_module(Module *, Hook, bool IsO0, const char *Options, size_t);
extern "C" bool pathprof_run_on_function(Function *, bool IsBeforeVectorizer);

struct ModulePass : PassInfoMixin<ModulePass> {
  ModulePass(Hook Where, bool IsO0, StringRef Options = "")
      : Where(Where), IsO0(IsO0), Options(Options) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    bool Changed = pathprof_run_on_module(&M, Where, IsO0, Options.data(), Options.size());
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

  static bool isRequired() { return true; }

  Hook Where;
  bool IsO0;
  std::string Options;
};

struct FunctionPass : PassInfoMixin<FunctionPass> {
  explicit FunctionPass(bool IsBeforeVectorizer) : IsBeforeVectorizer(IsBeforeVectorizer) {}

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    bool Changed = pathprof_run_on_function(&F, IsBeforeVectorizer);
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

  bool IsBeforeVectorizer;
};

extern "C" void pathprof_register(PassBuilder &Builder) {
  auto At = [](Hook Where) {
    // Newer versions also pass the LTO phase.
    return [Where](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
      Passes.addPass(ModulePass(Where, Level.getSpeedupLevel() == 0));
    };
  };
  // Each kind of pipeline has a different first and last hook. Functions are marked, so the
  // pass does nothing the second time.
  Builder.registerPipelineStartEPCallback(At(Hook::BeforeOptimizer));
  Builder.registerPipelineEarlySimplificationEPCallback(At(Hook::BeforeOptimizer));
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(At(Hook::BeforeOptimizer));
  Builder.registerOptimizerLastEPCallback(At(Hook::AfterOptimizer));
  Builder.registerFullLinkTimeOptimizationLastEPCallback(At(Hook::AfterOptimizer));
  Builder.registerPeepholeEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) { Passes.addPass(FunctionPass(false)); });
  Builder.registerVectorizerStartEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) { Passes.addPass(FunctionPass(true)); });
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        bool IsOurs = Name.consume_front("pathprof") || Name.consume_front("insert-path-profiling");
        if (!IsOurs || !(Name.empty() || (Name.consume_front("<") && Name.consume_back(">"))))
          return false;
        Passes.addPass(ModulePass(Hook::Named, false, Name));
        return true;
      });
}

extern "C" void pathprof_report_error(Module *M, const char *Message) {
  M->getContext().emitError(Message);
}

} // namespace pathprof
