// Gives a profile to the optimiser, in the form that LLVM's own instrumentation does.
#pragma once

#include "analyses.h"
#include "registration.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/ProfileData/InstrProf.h"
#include "llvm/ProfileData/ProfileCommon.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/IPO/GlobalOpt.h"
#include "llvm/Transforms/IPO/Inliner.h"
#include "llvm/Transforms/IPO/SCCP.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Instrumentation/PGOInstrumentation.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Scalar/TailRecursionElimination.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace pathprof {
using namespace llvm;

inline void runNow(ModulePassManager Passes, Module &M) {
  RunningAnalyses->invalidate(M, PreservedAnalyses::none());
  Passes.run(M, *RunningAnalyses);
}

inline FunctionPassManager cleanUp() {
  FunctionPassManager Passes;
  Passes.addPass(SROAPass(SROAOptions::ModifyCFG));
  Passes.addPass(EarlyCSEPass());
  Passes.addPass(SimplifyCFGPass(SimplifyCFGOptions().convertSwitchRangeToICmp(true)));
  Passes.addPass(InstCombinePass());
  return Passes;
}

// When LLVM turns recursion into a loop with an accumulator, it adds to the result of every return,
// even one that follows a `musttail` call. So such functions are left as they are.
struct MarkTailCalls : PassInfoMixin<MarkTailCalls> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    if (any_of(F, [](BasicBlock &Block) { return Block.getTerminatingMustTailCall(); }))
      return PreservedAnalyses::all();
    return TailCallElimPass().run(F, Analyses);
  }
};

extern "C" {

void pathprof_inline_small_functions(Module *M, int Threshold, int HintThreshold) {
  ModulePassManager Passes;
  Passes.addPass(IPSCCPPass());
  Passes.addPass(GlobalOptPass());
  Passes.addPass(createModuleToFunctionPassAdaptor(cleanUp()));
  InlineParams Limits;
  Limits.DefaultThreshold = Threshold;
  Limits.HintThreshold = HintThreshold;
  ModuleInlinerWrapperPass Inliner(Limits);
  Inliner.getPM().addPass(createCGSCCToFunctionPassAdaptor(cleanUp()));
  Passes.addPass(std::move(Inliner));
  Passes.addPass(GlobalDCEPass());
  // Counting must know the tail calls, or it would turn them into calls that take stack.
  Passes.addPass(createModuleToFunctionPassAdaptor(MarkTailCalls()));
  runNow(std::move(Passes), *M);
}

void pathprof_promote_indirect_calls(Module *M) {
  ModulePassManager Passes;
  Passes.addPass(PGOIndirectCallPromotion());
  runNow(std::move(Passes), *M);
}

struct Thresholds {
  uint64_t Hot, Cold;
};

// Each function's counts start with its entry count.
Thresholds pathprof_set_summary(Module *M, Span<Span<uint64_t>> Functions) {
  InstrProfSummaryBuilder Builder(ProfileSummaryBuilder::DefaultCutoffs.vec());
  for (Span<uint64_t> Counts : Functions.items())
    Builder.addRecord(InstrProfRecord(Counts.items().vec()));
  M->setProfileSummary(Builder.getSummary()->getMD(M->getContext()), ProfileSummary::PSK_Instr);
  ProfileSummaryInfo &Summary = RunningAnalyses->getResult<ProfileSummaryAnalysis>(*M);
  Summary.refresh();
  return {Summary.getOrCompHotCountThreshold(), Summary.getOrCompColdCountThreshold()};
}

void pathprof_set_entry_count(Function *F, uint64_t Count) { F->setEntryCount(Count); }

void pathprof_set_branch_weights(BasicBlock *Block, Span<uint32_t> Weights) {
  MDNode *Node = MDBuilder(Block->getContext()).createBranchWeights(Weights.items());
  Block->getTerminator()->setMetadata(LLVMContext::MD_prof, Node);
}

bool pathprof_is_irreducible_header(Analyses *A, BasicBlock *Block) {
  return A->frequencies().Blocks.isIrrLoopHeader(Block);
}

void pathprof_set_header_weight(BasicBlock *Block, uint64_t Count) {
  MDNode *Node = MDBuilder(Block->getContext()).createIrrLoopHeaderWeight(Count);
  Block->getTerminator()->setMetadata(LLVMContext::MD_irr_loop, Node);
}

struct CallTarget {
  Bytes Symbol;
  // Empty unless the target is local to that source file.
  Bytes File;
  uint64_t Count;
};

void pathprof_set_call_targets(Instruction *Call, uint64_t Total, Span<CallTarget> Targets) {
  Module &M = *Call->getModule();
  SmallVector<InstrProfValueData> Values;
  for (const CallTarget &Target : Targets.items()) {
    std::string Name = Target.Symbol.text().str();
    if (Function *Here = M.getFunction(Name); Here && !Here->isDeclaration())
      Name = getIRPGOFuncName(*Here);
    else if (!Target.File.text().empty())
      Name = (Target.File.text() + ";" + Name).str();
    Values.push_back({MD5Hash(Name), Target.Count});
  }
  annotateValueSite(M, *Call, Values, Total, IPVK_IndirectCallTarget, Values.size());
}

// ThinLTO renames local functions, and the targets of indirect calls must still be found.
void pathprof_keep_profile_name(Function *F) {
  createPGOFuncNameMetadata(*F, getIRPGOFuncName(*F));
}

void pathprof_set_callee(CallBase *Call, Function *F) { Call->setCalledFunction(F); }

bool pathprof_can_be_cloned(Function *F) {
  return !F->isInterposable() && !F->isPresplitCoroutine() && isInlineViable(*F).isSuccess();
}

Function *pathprof_clone_function(Function *F) {
  ValueToValueMapTy Copied;
  Function *Clone = CloneFunction(F, Copied);
  Clone->setLinkage(GlobalValue::InternalLinkage);
  Clone->setComdat(nullptr);
  return Clone;
}
}

} // namespace pathprof
