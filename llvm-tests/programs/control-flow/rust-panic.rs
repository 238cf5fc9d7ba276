// Panics that unwind through `Drop`.
//
// MIN-LLVM: 22
// EACH: %O = 0 | 2
// RUN: rustc --edition 2024 -Copt-level=%O -Cprefer-dynamic --emit llvm-ir %s -o program.ll
// RUN: std=$(echo "$(rustc --print target-libdir)"/libstd-*.so); ln -s "$std" .; ln -s "$std" libstd.so
// ORACLE: program.ll -L. -lstd -Wl,-rpath,.
// ENDS: guarded unwind = 4
// ENDS: guarded return = 6
// CALLS: release = 10

use std::hint::black_box;

struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {
        release();
    }
}

#[unsafe(no_mangle)]
#[inline(never)]
fn release() {
    black_box(());
}

#[inline(never)]
fn fail_on_multiples_of_three(n: u32) {
    assert!(black_box(n) % 3 != 0);
}

#[unsafe(no_mangle)]
#[inline(never)]
fn guarded(n: u32) {
    let _guard = Guard;
    fail_on_multiples_of_three(n);
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let panics = (0..10).filter(|&n| std::panic::catch_unwind(|| guarded(n)).is_err());
    println!("{}", panics.count());
}
