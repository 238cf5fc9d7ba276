// Reads the parts of debug info that the C API does not show.
#pragma once

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

namespace pathprof {
using namespace llvm;

struct Bytes {
  const char *Data;
  size_t Length;
};

inline Bytes bytes(StringRef Text) { return {Text.data(), Text.size()}; }

struct ScopeFacts {
  Bytes Symbol, Directory, File, Checksum;
  uint32_t FunctionLine;
};

extern "C" void pathprof_scope_facts(const DILocalScope *Scope, ScopeFacts *Facts) {
  const DISubprogram *Function = Scope->getSubprogram();
  StringRef Linkage = Function->getLinkageName();
  const DIFile *File = Scope->getFile();
  *Facts = {bytes(Linkage.empty() ? Function->getName() : Linkage), bytes(Scope->getDirectory()),
            bytes(Scope->getFilename()),
            bytes(File && File->getChecksum() ? File->getChecksum()->Value : ""),
            Function->getLine()};
}

extern "C" uint32_t pathprof_discriminator(const DILocation *At) { return At->getDiscriminator(); }

// Leaves its arguments alone if the module has no debug info.
extern "C" void pathprof_unit_facts(const Module *M, Bytes *Directory, bool *IsForProfiling) {
  auto Units = M->debug_compile_units();
  if (Units.begin() != Units.end()) {
    *Directory = bytes(Units.begin()->getDirectory());
    *IsForProfiling = Units.begin()->getDebugInfoForProfiling();
  }
}

} // namespace pathprof
