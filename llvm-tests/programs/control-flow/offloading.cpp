// The plugin sees the GPU's module of an offloading build too, and must leave its code alone.
//
// EACH: %GPU = -x hip --offload-arch=gfx906 | -x cuda --offload-arch=sm_70 --cuda-feature=+ptx70
// RUN: flags="-O2 %GPU -nogpulib -nogpuinc -S"; \
// RUN:   %cxx $flags --offload-device-only %s -o device.s; \
// RUN:   %cxx $flags --offload-host-only %s -o host.s
// RUN: grep -q on_device device.s && not grep -q __pathprof device.s
// RUN: grep -q pathprof host.s
__attribute__((device, used)) int on_device(volatile int *n) { return *n > 3 ? *n : 0; }

int on_host(volatile int *n) { return *n > 3 ? *n : 0; }
