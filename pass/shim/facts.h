// Questions about single values.
#pragma once

#include "span.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"

namespace pathprof {
using namespace llvm;

extern "C" {

Bytes pathprof_name(Value *V) { return span(V->getName()); }

Bytes pathprof_source_name(Module *M) { return span(M->getSourceFileName()); }

int64_t pathprof_low_bits(ConstantInt *C) { return C->getValue().sextOrTrunc(64).getSExtValue(); }

bool pathprof_tag(Function *F, Bytes Tag, Bytes *Found) {
  Attribute Value = F->getFnAttribute(Tag.text());
  *Found = span(Value.getValueAsString());
  return Value.isValid();
}

bool pathprof_constant_offset(GetElementPtrInst *Address, int64_t *Offset) {
  APInt Sum(64, 0);
  bool IsConstant = Address->getType()->isPointerTy() && Address->getAddressSpace() == 0 &&
                    Address->accumulateConstantOffset(Address->getDataLayout(), Sum);
  *Offset = Sum.getSExtValue();
  return IsConstant;
}

// The integer that `I` gives when its only variable operand is `Known`, or null.
Value *pathprof_fold(Instruction *I, Value *Variable, Constant *Known) {
  SmallVector<Constant *> Operands;
  for (Value *Operand : I->operands())
    Operands.push_back(Operand == Variable ? Known : cast<Constant>(Operand));
  return dyn_cast_or_null<ConstantInt>(ConstantFoldInstOperands(I, Operands, I->getDataLayout()));
}

bool pathprof_is_speculatable(Instruction *I) { return isSafeToSpeculativelyExecute(I); }

Value *pathprof_case_value(SwitchInst *Switch, unsigned Successor) {
  return SwitchInst::CaseIt::fromSuccessorIndex(Switch, Successor)->getCaseValue();
}

// A plain load or store within one of the function's own stack slots.
bool pathprof_is_stack_access(Instruction *I) {
  Value *Address = getLoadStorePointerOperand(I);
  return Address && !I->isVolatile() && !I->isAtomic() &&
         isa<AllocaInst>(getUnderlyingObject(Address)) &&
         isDereferenceablePointer(Address, getLoadStoreType(I), I->getDataLayout());
}

bool pathprof_implies(Value *Known, bool Holds, Value *Other, bool *Implied) {
  auto *Question = dyn_cast<Instruction>(Other);
  if (!Question || Other->getType() != Known->getType())
    return false;
  std::optional<bool> Answer = isImpliedCondition(Known, Other, Question->getDataLayout(), Holds);
  *Implied = Answer.value_or(false);
  return Answer.has_value();
}
}

} // namespace pathprof
