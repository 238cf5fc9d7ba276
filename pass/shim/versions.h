// All that differs between the supported versions of LLVM.
#pragma once

#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace pathprof {

inline llvm::SCEVExpander makeExpander(llvm::ScalarEvolution &Evolution) {
#if LLVM_VERSION_MAJOR >= 22
  return llvm::SCEVExpander(Evolution, "turns", false);
#else
  return llvm::SCEVExpander(Evolution, Evolution.getDataLayout(), "turns", false);
#endif
}

} // namespace pathprof
