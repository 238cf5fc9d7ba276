// Loops and frequencies of one function.
#pragma once

#include "span.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

namespace pathprof {
using namespace llvm;

struct Frequencies {
  Frequencies(Function &F, LoopInfo &Loops, DominatorTree &Dominators)
      : Branches(F, Loops, nullptr, &Dominators), Blocks(F, Branches, Loops) {}
  BranchProbabilityInfo Branches;
  BlockFrequencyInfo Blocks;
};

struct Analyses {
  explicit Analyses(Function &F)
      : F(F), Dominators(F), Loops(Dominators), Preorder(Loops.getLoopsInPreorder()) {}

  Frequencies &frequencies() {
    return Frequency ? *Frequency : Frequency.emplace(F, Loops, Dominators);
  }

  Function &F;
  DominatorTree Dominators;
  LoopInfo Loops;
  SmallVector<Loop *, 4> Preorder;
  std::optional<Frequencies> Frequency;
};

// A function with C linkage must return a type that is already instantiated.
static_assert(std::is_trivially_copyable_v<Span<Loop *>> &&
              std::is_trivially_copyable_v<Span<BasicBlock *>>);

extern "C" {

Analyses *pathprof_analyze(Function *F) { return new Analyses(*F); }

void pathprof_drop_analyses(Analyses *A) { delete A; }

// How often the block is expected to run for each call of its function.
double pathprof_block_frequency(Analyses *A, BasicBlock *Block) {
  BlockFrequencyInfo &Blocks = A->frequencies().Blocks;
  return double(Blocks.getBlockFreq(Block).getFrequency()) /
         double(Blocks.getEntryFreq().getFrequency());
}

double pathprof_edge_probability(Analyses *A, BasicBlock *From, unsigned Successor) {
  BranchProbability Odds = A->frequencies().Branches.getEdgeProbability(From, Successor);
  return double(Odds.getNumerator()) / Odds.getDenominator();
}

bool pathprof_dominates(Analyses *A, BasicBlock *First, BasicBlock *Second) {
  return A->Dominators.dominates(First, Second);
}

// Outer loops come first.
Span<Loop *> pathprof_loops(Analyses *A) { return span(ArrayRef(A->Preorder)); }

Loop *pathprof_loop_of(Analyses *A, BasicBlock *Block) { return A->Loops.getLoopFor(Block); }

// The header comes first.
Span<BasicBlock *> pathprof_loop_blocks(Loop *L) { return span(L->getBlocks()); }

bool pathprof_loop_is_innermost(Loop *L) { return L->isInnermost(); }

bool pathprof_loop_is_irreducible(Analyses *A, Loop *L) {
  LoopBlocksRPO Order(L);
  Order.perform(&A->Loops);
  return containsIrreducibleCFG<const BasicBlock *>(Order, A->Loops);
}

bool pathprof_loop_has_attribute(Loop *L, Bytes Name) {
  return findOptionMDForLoop(L, Name.text());
}

BasicBlock *pathprof_loop_preheader(Loop *L) { return L->getLoopPreheader(); }

BasicBlock *pathprof_loop_latch(Loop *L) { return L->getLoopLatch(); }

BasicBlock *pathprof_loop_exiting_block(Loop *L) { return L->getExitingBlock(); }

BasicBlock *pathprof_loop_exit_block(Loop *L) {
  return L->hasDedicatedExits() ? L->getUniqueExitBlock() : nullptr;
}

void pathprof_simplify_loops(Analyses *A) {
  for (Loop *L : SmallVector<Loop *>(A->Loops.begin(), A->Loops.end()))
    simplifyLoop(L, &A->Dominators, &A->Loops, nullptr, nullptr, nullptr, false);
  A->Preorder = A->Loops.getLoopsInPreorder();
}
}

} // namespace pathprof
