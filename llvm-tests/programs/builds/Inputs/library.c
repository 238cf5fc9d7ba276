// Defines the function that -DNAME names, with counted functions of its own.
#include "../../Inputs/counted.h"

__attribute__((noinline)) void NAME(int times) { call_both(times); }
