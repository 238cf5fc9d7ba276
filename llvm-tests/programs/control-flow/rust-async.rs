// rustc splits an async function itself, so each poll is an ordinary call.
//
// MIN-LLVM: 22
// EACH: %O = 0 | 2
// RUN: rustc --edition 2024 -Copt-level=%O -Cprefer-dynamic --emit llvm-ir %s -o program.ll
// RUN: std=$(echo "$(rustc --print target-libdir)"/libstd-*.so); ln -s "$std" .; ln -s "$std" libstd.so
// ORACLE: program.ll -L. -lstd -Wl,-rpath,.
// CALLS: step = 30

use std::future::poll_fn;
use std::hint::black_box;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

#[unsafe(no_mangle)]
#[inline(never)]
fn step(n: u32) -> u32 {
    black_box(n)
}

async fn pause() {
    let mut paused = false;
    poll_fn(|_| if std::mem::replace(&mut paused, true) { Poll::Ready(()) } else { Poll::Pending })
        .await;
}

async fn sum_to(limit: u32) -> u32 {
    let mut sum = 0;
    for n in 0..limit {
        if n % 3 == 0 {
            pause().await;
        }
        sum += step(n);
    }
    sum
}

fn main() {
    let mut task: Pin<Box<dyn Future<Output = u32>>> = black_box(Box::pin(sum_to(black_box(30))));
    let mut context = Context::from_waker(Waker::noop());
    while task.as_mut().poll(&mut context).is_pending() {
        println!("pending");
    }
}
