// The runtime is written in Rust, and must not clash with a Rust program's own standard library.
//
// MIN-LLVM: 22
// RUN: rustc --edition 2024 -O -Clinker-plugin-lto -Clinker=clang -Clink-arg=-fuse-ld=lld \
// RUN:   -Clink-arg=-Wl,--load-pass-plugin=%plugin -Clink-arg=%runtime %s -o program
// RUN: ./program 2> errors || test $? = 101; grep -q 'the panic handler of std' errors
// CALLS: cube_root = 4000

use std::hint::black_box;

#[unsafe(no_mangle)]
#[inline(never)]
fn cube_root(x: f64) -> f64 {
    black_box(x).cbrt()
}

fn main() {
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..1000).for_each(|_| assert_eq!(cube_root(8.0), 2.0)));
        }
    });
    panic!("the panic handler of std");
}
