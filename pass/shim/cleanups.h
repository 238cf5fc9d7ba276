// Lets a path end when an exception passes through a frame that has no handler and no cleanup.
//
//     call void @f()      =>      invoke void @f() to label %next unwind label %pad
//                               pad:
//                                 %e = landingpad { ptr, i32 } cleanup
//                                 resume { ptr, i32 } %e
//
// A cleanup that does nothing changes neither which handler is found nor what runs on the way.
#pragma once

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

namespace pathprof {
using namespace llvm;

// The calls that no other call need follow before a return, which the optimiser may make tail calls.
inline SmallPtrSet<Instruction *, 8> lastCalls(Function &F) {
  SmallPtrSet<Instruction *, 8> Calls;
  SetVector<BasicBlock *> Blocks;
  for (BasicBlock &Block : F)
    if (isa<ReturnInst>(Block.getTerminator()))
      Blocks.insert(&Block);
  for (size_t Index = 0; Index < Blocks.size(); ++Index) {
    BasicBlock *Block = Blocks[Index];
    auto Last = find_if(reverse(*Block), [](Instruction &At) {
      return isa<CallBase>(At) && !isa<IntrinsicInst>(At);
    });
    if (Last == Block->rend())
      Blocks.insert(pred_begin(Block), pred_end(Block));
    else
      Calls.insert(&*Last);
  }
  return Calls;
}

// Any personality runs a cleanup. The module's own keeps its functions fit to inline in each other.
inline Constant *personalityFor(Module &M) {
  for (StringRef Name : {"rust_eh_personality", "__gxx_personality_v0"})
    if (Function *Known = M.getFunction(Name))
      return Known;
  auto *Signature = FunctionType::get(Type::getInt32Ty(M.getContext()), true);
  return cast<Constant>(M.getOrInsertFunction("__gcc_personality_v0", Signature).getCallee());
}

extern "C" void pathprof_add_cleanups(Function *F, bool KeepsTailCalls) {
  if (F->doesNotThrow() || F->isPresplitCoroutine())
    return;
  auto Kept = KeepsTailCalls ? lastCalls(*F) : SmallPtrSet<Instruction *, 8>();
  SmallVector<CallInst *> Calls;
  for (BasicBlock &Block : *F)
    for (Instruction &At : Block)
      // A path already ends at a call that does not return.
      if (auto *Call = dyn_cast<CallInst>(&At); Call && !Call->doesNotThrow() &&
                                                !Call->doesNotReturn() && !Call->isMustTailCall() &&
                                                !Call->canReturnTwice() && !Call->isInlineAsm() &&
                                                !isa<IntrinsicInst>(Call) && !Kept.contains(Call))
        Calls.push_back(Call);
  if (Calls.empty())
    return;
  if (!F->hasPersonalityFn())
    F->setPersonalityFn(personalityFor(*F->getParent()));
  IRBuilder<> Builder(BasicBlock::Create(F->getContext(), "", F));
  auto *Exception = StructType::get(Builder.getPtrTy(), Builder.getInt32Ty());
  LandingPadInst *Pad = Builder.CreateLandingPad(Exception, 0);
  Pad->setCleanup(true);
  Builder.CreateResume(Pad);
  // From the last, so that no instruction is moved to a new block twice.
  for (CallInst *Call : reverse(Calls))
    changeToInvokeAndSplitBasicBlock(Call, Pad->getParent());
}

} // namespace pathprof
