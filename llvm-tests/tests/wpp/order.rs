//! A recording holds the events that the oracle saw, in the oracle's order.

use llvm_tests::oracle::{self, Log, Route, Subject};
use llvm_tests::{Decoded, Mode, Run, Sandbox, decoded::End};

use crate::{Event, TRACE, expand, input, json, outline, record};

/// A symbol, and a route unless it is the function's entry.
type Stream = Vec<(String, Option<Route>)>;

/// The oracle runs the workers one after the other, so each call of `worker` is one thread's stream.
fn oracle_streams(log: &Log, profile: &Decoded) -> Vec<Stream> {
    let (mut streams, mut current) = (vec![Stream::new()], 0);
    let visit = |event: oracle::Event| match event {
        oracle::Event::Called { symbol, .. } => {
            if symbol == "worker" {
                current = streams.len();
                streams.push(Stream::new());
            }
            streams[current].push((symbol.to_owned(), None));
        }
        oracle::Event::Finished { symbol, route, .. } => {
            streams[current].push((symbol.to_owned(), Some(route.clone())));
            if symbol == "worker" && route.end == End::Return {
                current = 0;
            }
        }
        oracle::Event::Abandoned { .. } => {}
    };
    log.replay(profile, visit).unwrap();
    streams
}

fn recorded_streams(sandbox: &Sandbox) -> Vec<Stream> {
    let event = |event: &Event| {
        let Event { start, end, next_block, .. } = *event;
        let route = event.blocks.clone().zip(start.zip(end));
        let route = route.map(|(blocks, (start, end))| Route { start, blocks, end, next_block });
        (event.symbol.clone(), route)
    };
    let events = expand(sandbox, &[]);
    events.chunk_by(|a, b| a.thread == b.thread).map(|it| it.iter().map(event).collect()).collect()
}

fn counts(profile: &Decoded) -> Vec<(String, Route, u64)> {
    let paths = profile.functions.iter().flat_map(|function| {
        function.paths.iter().map(|path| (function.symbol.clone(), Route::from(path), path.count))
    });
    let mut counts: Vec<_> = paths.collect();
    counts.sort();
    counts
}

fn check(flags: [&str; 2], options: &str) {
    let sandbox = Sandbox::new();
    sandbox.command("clang").arg("-c").arg(input("workers.c")).arg("-D_GNU_SOURCE").succeeds();
    // The oracle ends a path after its tail call, so those have a test of their own.
    let flags = [flags[0], flags[1], "-g", "-fno-optimize-sibling-calls"];
    let mut subject = Subject::new(input("control.cpp"), &flags, options);
    subject.link.push("workers.o".into());
    subject.run(&sandbox, &subject.build(&sandbox).unwrap()).unwrap();
    let counted = sandbox.decode(&[]);

    subject.mode = Mode::Trace;
    let program = subject.build(&sandbox).unwrap();
    let log = Log::record(&sandbox, &subject).unwrap();
    for (way, memory_limit) in [("threads", "100M"), ("processes", "16K")] {
        let mut record = record(&sandbox);
        record.env("WORKERS", way).args(["--memory-limit", memory_limit]).arg(&program).succeeds();
        let traced = sandbox.decode(&[TRACE]);
        assert_eq!(counts(&traced), counts(&counted));
        let (mut expected, mut recorded) =
            (oracle_streams(&log, &traced), recorded_streams(&sandbox));
        assert!(expected[1].len() > 1 << 14, "no ring wraps around");
        // The main thread began first, and the workers in any order.
        expected[1..].sort();
        recorded[1..].sort();
        assert_eq!(recorded.len(), expected.len());
        for (recorded, expected) in recorded.iter().zip(&expected) {
            assert_eq!(recorded.iter().zip(expected).enumerate().find(|(_, (a, b))| a != b), None);
            assert_eq!(recorded.len(), expected.len());
        }
        let stats = json(&sandbox, &["stats"]);
        assert_eq!(stats["processes"], if way == "threads" { 1 } else { 5 });
        assert_eq!(stats["grammars"] == 1, memory_limit == "100M");
    }
}

#[test]
fn optimised_code_matches_the_oracle_and_the_counts() {
    check(["-O2", "-fPIE"], "at=optimized");
}

#[test]
fn unoptimised_library_code_matches_the_oracle_and_the_counts() {
    check(["-O0", "-fPIC"], "at=source");
}

#[test]
fn a_path_precedes_its_tail_call_and_its_no_return_call() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "last.c",
        "#include <stdlib.h>
         int leaf(int n) { return n; }
         int tail(int n) { leaf(n); __attribute__((musttail)) return leaf(n); }
         _Noreturn void quit(void) { exit(0); }
         int main(void) { tail(1); quit(); }",
    );
    record(&sandbox).arg(sandbox.build("last.c", &["-O0"], "mode=trace")).succeeds();
    assert_eq!(outline(&sandbox), ["+main +tail +leaf leaf tail +leaf leaf main +quit quit"]);
}

#[test]
fn a_call_in_an_unrolled_loop_precedes_the_paths_of_the_turns_after_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "unrolled.c",
        "volatile int sink;
         __attribute__((noinline)) void leaf(int n) { sink = n; }
         __attribute__((noinline)) void twice(void) { for (int i = 0; i < 2; i++) leaf(i); }
         int main(void) { twice(); return sink - 1; }",
    );
    let program = sandbox.build("unrolled.c", &["-O2"], "mode=trace;at=source");
    record(&sandbox).arg(program).succeeds();
    assert_eq!(outline(&sandbox), ["+main +twice +leaf leaf twice +leaf leaf twice twice main"]);
}

#[test]
fn source_paths_keep_their_order_through_inlining() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "inlined.c",
        "static int odd(int n) { if (n & 1) return 1; return 0; }
         int main(void) { int sum = 0; for (int i = 0; i < 2; i++) sum += odd(i); return sum - 1; }",
    );
    record(&sandbox).arg(sandbox.build("inlined.c", &["-O2"], "mode=trace;at=source")).succeeds();
    assert_eq!(outline(&sandbox), ["+main +odd odd main +odd odd main main"]);
}
