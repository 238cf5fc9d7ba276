//! A producer and a slower consumer share a bounded queue. `queue TURNS NAME` halves NAME's work.

/// A loop that is one path and, for Coz's sake, one line.
#[collapse_debuginfo(yes)]
macro_rules! work {
    ($steps:ident, $seed:literal) => {
        let (mut x, mut left): (u64, u64) = ($seed, $steps);
        while left > 0 {
            // SAFETY: it changes only its operand.
            unsafe { std::arch::asm!("imul {0}, {0}", "imul {0}, {0}", inout(reg) x) };
            left -= 1;
        }
        std::hint::black_box(x);
    };
}

#[inline(never)]
#[no_mangle]
fn produce(produce_steps: u64) {
    work!(produce_steps, 1);
}

#[inline(never)]
#[no_mangle]
fn consume(consume_steps: u64) {
    work!(consume_steps, 3);
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let turns = arguments.get(1).map_or(1000, |turns| turns.parse().expect("a number of turns"));
    let steps = |name: &str, steps: u64| match arguments.get(2) {
        Some(halved) if halved == name => steps / 2,
        _ => steps,
    };
    let (produce_steps, consume_steps) = (steps("produce", 1_300_000), steps("consume", 2_000_000));
    let (sender, receiver) = std::sync::mpsc::sync_channel(4);
    let producer = std::thread::spawn(move || {
        for item in 0..turns {
            produce(produce_steps);
            sender.send(item).expect("the consumer is running");
        }
    });
    for _item in receiver {
        consume(consume_steps);
        pathprof_progress::progress!();
    }
    producer.join().expect("the producer does not panic");
}
