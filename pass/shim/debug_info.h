// Reads the parts of debug info that the C API does not show.
#pragma once

#include "span.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

namespace pathprof {
using namespace llvm;

struct ScopeFacts {
  Bytes Symbol, Directory, File, Checksum;
  uint32_t FunctionLine;
};

struct UnitFacts {
  Bytes Directory;
  bool Exists, IsForProfiling;
};

extern "C" {

ScopeFacts pathprof_scope_facts(const DILocalScope *Scope) {
  const DISubprogram *Function = Scope->getSubprogram();
  StringRef Linkage = Function->getLinkageName();
  const DIFile *File = Scope->getFile();
  return {span(Linkage.empty() ? Function->getName() : Linkage), span(Scope->getDirectory()),
          span(Scope->getFilename()),
          span(File && File->getChecksum() ? File->getChecksum()->Value : ""), Function->getLine()};
}

uint32_t pathprof_discriminator(const DILocation *At) { return At->getDiscriminator(); }

UnitFacts pathprof_unit_facts(const Module *M) {
  for (const DICompileUnit *Unit : M->debug_compile_units())
    return {span(Unit->getDirectory()), true, Unit->getDebugInfoForProfiling()};
  return {};
}

// Reads one function's pseudo-probe descriptor, unless the index is past the last.
bool pathprof_probe(const Module *M, unsigned Index, uint64_t *Guid, uint64_t *Checksum) {
  NamedMDNode *All = M->getNamedMetadata("llvm.pseudo_probe_desc");
  if (!All || Index >= All->getNumOperands())
    return false;
  *Guid = mdconst::extract<ConstantInt>(All->getOperand(Index)->getOperand(0))->getZExtValue();
  *Checksum = mdconst::extract<ConstantInt>(All->getOperand(Index)->getOperand(1))->getZExtValue();
  return true;
}
}

} // namespace pathprof
