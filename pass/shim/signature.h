// Traces that tell a later link whether the plugin has seen a module, and has instrumented it.
#pragma once

#include "span.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

namespace pathprof {
using namespace llvm;

constexpr StringLiteral CodegenWarning = "pathprof-codegen-warning";

extern "C" {

// Adds a line to the object's `.comment` section, once.
void pathprof_sign(Module *M, Bytes Text) {
  MDNode *Node = MDNode::get(M->getContext(), MDString::get(M->getContext(), Text.text()));
  NamedMDNode *Idents = M->getOrInsertNamedMetadata("llvm.ident");
  if (!is_contained(Idents->operands(), Node))
    Idents->addOperand(Node);
}

// Adds a function that never runs, and whose assembly warns whoever generates the module's code.
void pathprof_add_codegen_warning(Module *M, Bytes Assembly) {
  LLVMContext &Context = M->getContext();
  Function *F = Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                                 GlobalValue::InternalLinkage, "pathprof.not_instrumented", M);
  F->addFnAttr(CodegenWarning);
  F->addFnAttr(Attribute::NoUnwind);
  IRBuilder<> Builder(BasicBlock::Create(Context, "", F));
  Builder.CreateCall(InlineAsm::get(F->getFunctionType(), Assembly.text(), "", true));
  Builder.CreateRetVoid();
  appendToCompilerUsed(*M, {F});
}

// Returns whether there were any. Full LTO joins modules that each have one.
bool pathprof_remove_codegen_warnings(Module *M) {
  auto IsWarning = [](Constant *C) {
    return isa<Function>(C) && cast<Function>(C)->hasFnAttribute(CodegenWarning);
  };
  if (none_of(*M, [&](Function &F) { return IsWarning(&F); }))
    return false;
  removeFromUsedLists(*M, IsWarning);
  for (Function &F : make_early_inc_range(*M))
    if (IsWarning(&F)) {
      F.removeDeadConstantUsers();
      F.eraseFromParent();
    }
  return true;
}
}
} // namespace pathprof
