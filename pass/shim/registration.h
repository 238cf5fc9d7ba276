// Puts the pass into LLVM's pipelines.
#pragma once

#include "span.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"

namespace pathprof {
using namespace llvm;

// The same as `Hook` in src/llvm/plugin.rs.
enum class Hook : uint32_t { Named, BeforeOptimizer, AfterCleanUp, AfterOptimizer };

extern "C" bool pathprof_run_on_module(void *State, Module *, Hook, bool IsO0, Bytes Options);
extern "C" bool pathprof_run_on_function(void *State, Function *, bool IsBeforeVectorizer);
extern "C" void pathprof_drop_passes(void *State);

// Those of the pipeline that this thread is running, for passes that the plugin runs itself.
inline thread_local ModuleAnalysisManager *RunningAnalyses;

struct ModulePass : PassInfoMixin<ModulePass> {
  std::shared_ptr<void> State;
  Hook Where;
  bool IsO0;
  std::string Options;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    RunningAnalyses = &Analyses;
    bool Changed = pathprof_run_on_module(State.get(), &M, Where, IsO0, span(Options));
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

  static bool isRequired() { return true; }
};

struct FunctionPass : PassInfoMixin<FunctionPass> {
  std::shared_ptr<void> State;
  bool IsBeforeVectorizer;

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    bool Changed = pathprof_run_on_function(State.get(), &F, IsBeforeVectorizer);
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

extern "C" void pathprof_register(PassBuilder &Builder, void *Owned) {
  std::shared_ptr<void> State(Owned, pathprof_drop_passes);
  auto At = [State](Hook Where) {
    // Newer versions also pass the LTO phase.
    return [State, Where](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
      Passes.addPass(ModulePass{{}, State, Where, Level.getSpeedupLevel() == 0, ""});
    };
  };
  auto OnFunctions = [State](bool IsBeforeVectorizer) {
    return [=](FunctionPassManager &Passes, OptimizationLevel) {
      Passes.addPass(FunctionPass{{}, State, IsBeforeVectorizer});
    };
  };
  // Each kind of pipeline has a different first and last hook. Functions are marked, so the
  // pass does nothing the second time.
  Builder.registerPipelineStartEPCallback(At(Hook::BeforeOptimizer));
  Builder.registerPipelineEarlySimplificationEPCallback(At(Hook::AfterCleanUp));
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(At(Hook::AfterCleanUp));
  Builder.registerOptimizerLastEPCallback(At(Hook::AfterOptimizer));
  Builder.registerFullLinkTimeOptimizationLastEPCallback(At(Hook::AfterOptimizer));
  Builder.registerPeepholeEPCallback(OnFunctions(false));
  Builder.registerVectorizerStartEPCallback(OnFunctions(true));
  Builder.registerPipelineParsingCallback(
      [State](StringRef Name, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        bool IsOurs = Name.consume_front("pathprof") || Name.consume_front("insert-path-profiling");
        if (!IsOurs || !(Name.empty() || (Name.consume_front("<") && Name.consume_back(">"))))
          return false;
        Passes.addPass(ModulePass{{}, State, Hook::Named, false, Name.str()});
        return true;
      });
}

extern "C" void pathprof_report_error(Module *M, Bytes Message) {
  M->getContext().emitError(Message.text());
}

} // namespace pathprof
