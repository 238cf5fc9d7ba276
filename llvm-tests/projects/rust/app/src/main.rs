use std::future::Future;
use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

/// Small enough that rustc itself inlines it when it optimises.
fn small(n: u32) -> u32 {
    if n < 10 { black_box(1) } else { 2 }
}

#[inline(never)]
fn generic<T: PartialOrd>(a: T, b: T) {
    if a < b {
        black_box(a);
    }
}

#[inline(never)]
fn on_a_thread(n: u32) {
    if n % 4 == 0 {
        black_box(n);
    }
}

struct Guard;

impl Drop for Guard {
    #[inline(never)]
    fn drop(&mut self) {
        black_box(self);
    }
}

#[inline(never)]
fn may_panic(n: u32) {
    let _guard = Guard;
    if n < 2 {
        std::panic::resume_unwind(Box::new(()));
    }
}

async fn yields(times: u32) {
    let mut polls = 0;
    std::future::poll_fn(|_| {
        polls += 1;
        if polls > times { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

#[inline(never)]
fn block_on(future: impl Future) {
    let mut future = pin!(future);
    while future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {}
}

fn main() {
    for n in 0..black_box(macros::hundred!()) {
        rules::classify(n);
        black_box(small(n));
        generic(n, 20);
        generic(f64::from(n), 30.0);
        outside::plain(n);
        outside::generic(n);
    }
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..black_box(100_000)).for_each(on_a_thread));
        }
    });
    let panics = (0..black_box(7)).filter(|&n| std::panic::catch_unwind(|| may_panic(n)).is_err());
    assert_eq!(panics.count(), 2);
    block_on(yields(black_box(3)));
    let settings = [cfg!(from_config), cfg!(from_environment), cfg!(debug_assertions)];
    println!("{settings:?} {:?}", std::env::args().skip(1).collect::<Vec<_>>());
}
