// Changes to the control-flow graph that keep a function's meaning.
#pragma once

#include "span.h"
#include "llvm-c/Core.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

namespace pathprof {
using namespace llvm;

inline void removeIncoming(PHINode &Phi, function_ref<bool(BasicBlock *)> IsGone) {
  Phi.removeIncomingValueIf([&](unsigned Index) { return IsGone(Phi.getIncomingBlock(Index)); },
                            false);
}

extern "C" {

// Puts one new block on all the edges from `From` to `To`.
BasicBlock *pathprof_split_edge(BasicBlock *From, BasicBlock *To) {
  BasicBlock *Middle =
      BasicBlock::Create(To->getContext(), "", To->getParent(), From->getNextNode());
  Instruction *Old = From->getTerminator();
  BranchInst *Jump = BranchInst::Create(To, Middle);
  Jump->setDebugLoc(Old->getDebugLoc());
  // A loop's hints belong on its back edge.
  if (MDNode *Hints = Old->getMetadata(LLVMContext::MD_loop))
    Jump->setMetadata(LLVMContext::MD_loop, Hints);
  bool HasSeveral = count(successors(From), To) > 1;
  Old->replaceSuccessorWith(To, Middle);
  for (PHINode &Phi : To->phis()) {
    Phi.setIncomingBlock(Phi.getBasicBlockIndex(From), Middle);
    if (HasSeveral)
      removeIncoming(Phi, [&](BasicBlock *Block) { return Block == From; });
  }
  return Middle;
}

// Gives each invoke a landing pad of its own, which jumps to the one that they shared.
void pathprof_split_landing_pad(BasicBlock *Pad) {
  LandingPadInst *Shared = Pad->getLandingPadInst();
  SmallVector<std::pair<Value *, BasicBlock *>> Copies;
  for (BasicBlock *From : SmallVector<BasicBlock *>(predecessors(Pad))) {
    BasicBlock *Own = pathprof_split_edge(From, Pad);
    Instruction *Copy = Shared->clone();
    Copy->insertInto(Own, Own->begin());
    Copies.emplace_back(Copy, Own);
  }
  PHINode *Caught = PHINode::Create(Shared->getType(), Copies.size(), "", Shared->getIterator());
  for (auto [Copy, Own] : Copies)
    Caught->addIncoming(Copy, Own);
  Shared->replaceAllUsesWith(Caught);
  Shared->eraseFromParent();
}

// Splits `Head` after its phis, and leads the given predecessors straight to the second half.
void pathprof_bypass(BasicBlock *Head, Span<BasicBlock *> Predecessors) {
  ArrayRef<BasicBlock *> Blocks = Predecessors.items();
  BasicBlock *Rest = Head->splitBasicBlock(Head->getFirstNonPHIIt());
  SmallPtrSet<BasicBlock *, 8> Bypassing(Blocks.begin(), Blocks.end());
  auto Bypasses = [&](BasicBlock *Block) { return Bypassing.contains(Block); };
  for (PHINode &Phi : Head->phis()) {
    PHINode *Merged = PHINode::Create(Phi.getType(), Blocks.size() + 1, "", Rest->begin());
    Phi.replaceAllUsesWith(Merged);
    Merged->addIncoming(&Phi, Head);
    for (unsigned Index = 0; Index < Phi.getNumIncomingValues(); ++Index)
      if (Bypasses(Phi.getIncomingBlock(Index)))
        Merged->addIncoming(Phi.getIncomingValue(Index), Phi.getIncomingBlock(Index));
    removeIncoming(Phi, Bypasses);
  }
  for (BasicBlock *From : Blocks)
    From->getTerminator()->replaceSuccessorWith(Head, Rest);
}

BasicBlock *pathprof_gather_predecessors(BasicBlock *Block, BasicBlock *Kept) {
  SmallSetVector<BasicBlock *, 8> Others(pred_begin(Block), pred_end(Block));
  Others.remove(Kept);
  return SplitBlockPredecessors(Block, Others.getArrayRef(), ".outer");
}

void pathprof_remove_unused_globals(Module *M) {
  ModuleAnalysisManager Unused;
  GlobalDCEPass().run(*M, Unused);
}

void pathprof_simplify(BasicBlock *Block) { SimplifyInstructionsInBlock(Block); }

// Copies a region that is entered only at its first block, and leads `Sources` into the copy.
// Edges back to the first block lead to the original.
void pathprof_duplicate(BasicBlock *Header, Span<BasicBlock *> Region, Span<BasicBlock *> Sources,
                        BasicBlock **Copies) {
  ArrayRef<BasicBlock *> Body = Region.items(), Entries = Sources.items();
  size_t Count = Body.size();
  SmallPtrSet<BasicBlock *, 16> InBody(Body.begin(), Body.end());
  ValueToValueMapTy Copied;
  for (size_t Index = 0; Index < Count; ++Index) {
    Copied[Body[Index]] = Copies[Index] = CloneBasicBlock(Body[Index], Copied, ".copy");
    Copies[Index]->insertInto(Header->getParent(), Header);
  }
  SmallPtrSet<BasicBlock *, 16> InCopy(Copies, Copies + Count);
  remapInstructionsInBlocks(SmallVector<BasicBlock *>(Copies, Copies + Count), Copied);
  SmallVector<MDNode *> Scopes;
  identifyNoAliasScopesToClone(Body, Scopes);
  cloneAndAdaptNoAliasScopes(Scopes, ArrayRef(Copies, Count), Header->getContext(), "copy");

  for (size_t Index = 0; Index < Count; ++Index) {
    Copies[Index]->getTerminator()->replaceSuccessorWith(Copies[0], Header);
    Copies[Index]->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
    for (BasicBlock *To : successors(Copies[Index]))
      if (!InCopy.contains(To))
        for (PHINode &Phi : To->phis()) {
          Value *Original = Phi.getIncomingValueForBlock(Body[Index]);
          Value *Copy = isa<Instruction>(Original) ? Copied.lookup(Original) : nullptr;
          Phi.addIncoming(Copy ? Copy : Original, Copies[Index]);
        }
  }
  SmallPtrSet<BasicBlock *, 8> Entering(Entries.begin(), Entries.end());
  for (BasicBlock *From : Entries)
    From->getTerminator()->replaceSuccessorWith(Header, Copies[0]);
  for (PHINode &Phi : Header->phis())
    removeIncoming(Phi, [&](BasicBlock *Block) { return Entering.contains(Block); });
  for (PHINode &Phi : Copies[0]->phis())
    removeIncoming(Phi, [&](BasicBlock *Block) { return !Entering.contains(Block); });

  auto IsOutside = [&](BasicBlock *Block) { return !InBody.count(Block) && !InCopy.count(Block); };
  for (BasicBlock *Block : Body)
    for (Instruction &Original : *Block) {
      SmallVector<Use *> Outside;
      for (Use &U : Original.uses()) {
        auto *Phi = dyn_cast<PHINode>(U.getUser());
        if (IsOutside(Phi ? Phi->getIncomingBlock(U) : cast<Instruction>(U.getUser())->getParent()))
          Outside.push_back(&U);
      }
      if (Outside.empty())
        continue;
      SSAUpdater Updater;
      Updater.Initialize(Original.getType(), Original.getName());
      Updater.AddAvailableValue(Block, &Original);
      Updater.AddAvailableValue(cast<BasicBlock>(Copied[Block]), Copied[&Original]);
      for (Use *U : Outside)
        Updater.RewriteUse(*U);
    }
  if (Copies[0]->getSinglePredecessor())
    FoldSingleEntryPHINodes(Copies[0]);
}

// Returns the end of a new block that runs, rarely, just before `Before` if the condition holds.
Instruction *pathprof_insert_rare_branch(Instruction *Before, Value *Condition) {
  MDNode *Rarely = MDBuilder(Before->getContext()).createBranchWeights(1, 2000);
  return SplitBlockAndInsertIfThen(Condition, Before->getIterator(), false, Rarely);
}

void pathprof_invoke_to_tail_call(BasicBlock *Block) {
  bool PassesStack = any_of(Block->getParent()->args(),
                            [](Argument &Each) { return Each.hasPassPointeeByValueCopyAttr(); });
  if (auto *Invoke = dyn_cast<InvokeInst>(Block->getTerminator()); Invoke && !PassesStack)
    changeToCall(Invoke)->setTailCall();
}

void pathprof_forget_predecessor(BasicBlock *Block, BasicBlock *From) {
  Block->removePredecessor(From);
}

void pathprof_remove_if_empty(BasicBlock *Block) {
  auto *Jump = dyn_cast<BranchInst>(&Block->front());
  if (Jump && Jump->isUnconditional() && Block->getSinglePredecessor()) {
    Jump->setMetadata(LLVMContext::MD_loop, nullptr);
    TryToSimplifyUncondBranchFromEmptyBlock(Block);
  }
}

void pathprof_move_before(Instruction *Moved, Instruction *Before) {
  Moved->moveBefore(*Before->getParent(), Before->getIterator());
}

void pathprof_append_to_used(Module *M, Span<GlobalValue *> Kept) {
  appendToUsed(*M, Kept.items());
}

// A section that is named outright would take room in the file. The second attribute holds under
// -fno-zero-initialized-in-bss, and the code model under -mcmodel=medium.
void pathprof_set_zeros_section(GlobalVariable *Global, Bytes Name) {
  Global->addAttribute("bss-section", Name.text());
  Global->addAttribute("data-section", Name.text());
  Global->setCodeModel(CodeModel::Small);
}

SSAUpdater *pathprof_new_updater(Value *Like) {
  auto *Updater = new SSAUpdater;
  Updater->Initialize(Like->getType(), "");
  return Updater;
}

void pathprof_updater_define(SSAUpdater *Updater, BasicBlock *Block, Value *Defined) {
  Updater->AddAvailableValue(Block, Defined);
}

Value *pathprof_updater_at_top(SSAUpdater *Updater, BasicBlock *Block) {
  return Updater->GetValueInMiddleOfBlock(Block);
}

void pathprof_drop_updater(SSAUpdater *Updater) { delete Updater; }

// The verifier wants a position on each call in a function with debug info.
IRBuilder<> *pathprof_builder_before(Instruction *Before) {
  IRBuilder<> *Builder = unwrap(LLVMCreateBuilderInContext(wrap(&Before->getContext())));
  Builder->SetInsertPoint(Before);
  if (DISubprogram *Scope = Before->getFunction()->getSubprogram(); Scope && !Before->getDebugLoc())
    Builder->SetCurrentDebugLocation(DILocation::get(Before->getContext(), 0, 0, Scope));
  return Builder;
}

Instruction *pathprof_add_unreachable_body(Function *F) {
  return new UnreachableInst(F->getContext(), BasicBlock::Create(F->getContext(), "", F));
}

void pathprof_hide_access_from_sanitizers(Instruction *I) { I->setNoSanitizeMetadata(); }

void pathprof_set_dso_local(GlobalValue *Global) { Global->setDSOLocal(true); }

void pathprof_hide_from_sanitizers(GlobalVariable *Global) { Global->setNoSanitizeMetadata(); }
}

} // namespace pathprof
