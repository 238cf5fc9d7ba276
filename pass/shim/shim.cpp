// What LLVM's C API lacks. Decisions stay in Rust; src/llvm declares each where it is used.
// The parts are one unit because LLVM's headers take far longer to compile than they do.

#include "analyses.h"
#include "cleanups.h"
#include "debug_info.h"
#include "facts.h"
#include "profile.h"
#include "registration.h"
#include "signature.h"
#include "surgery.h"
