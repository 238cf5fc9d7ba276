//! The oracle must notice a wrong count, or its agreement would mean nothing.

use llvm_tests::oracle::{Event, Log, Subject, compare};
use llvm_tests::{Mode, Run, Sandbox};

/// Every edge is taken, on a loop's first turn and on later ones. It has no 64-bit arithmetic, so
/// each `add i64` in the instrumented IR is the pass's.
const PROGRAM: &str = "
    volatile int sink;
    void walk(int from, int to) {
      do {
        if (from & 1) sink = 1;
        if (from % 3 == 0) sink = 2;
        if (from > 7) sink = 3;
      } while (++from < to);
    }
    int main(void) {
      for (int i = 0; i < 12; i++) walk(i, 11);
    }";

const DIFFERS: &str = "the counts differ from the oracle's";

/// Leaves the instrumented IR in `instrumented-0.bc`, and a profile that the oracle agrees with.
fn correct_run(sandbox: &Sandbox) -> (Subject, Log) {
    sandbox.write("walk.c", PROGRAM);
    sandbox.compiler_for("walk.c").args(["-S", "-emit-llvm", "walk.c"]).succeeds();
    let subject = Subject { passes: Some("pathprof".into()), ..Subject::new("walk.ll", &[], "") };
    let program = subject.build(sandbox).unwrap();
    let log = Log::record(sandbox, &subject).unwrap();
    subject.run(sandbox, &program).unwrap();
    // 11 + 10 + ... + 1 turns, and 1 for the last call; 12 turns and a return in main.
    assert_eq!(compare(&log, &sandbox.decode(&[])).unwrap().path_runs, 67 + 13);
    (subject, log)
}

#[test]
fn it_fails_when_any_increment_is_wrong() {
    let sandbox = Sandbox::new();
    let (subject, log) = correct_run(&sandbox);
    let ir = sandbox.shell("llvm-dis instrumented-0.bc -o -").succeeds().stdout;
    let mutants: Vec<_> = ir.lines().filter_map(|line| Some((line, one_less(line)?))).collect();
    assert!(mutants.len() >= 2, "the pass's increments have changed their form:\n{ir}");

    for (line, wrong) in mutants {
        sandbox.write("mutant.ll", ir.replacen(&format!("{line}\n"), &format!("{wrong}\n"), 1));
        sandbox.shell(r#"clang mutant.ll "$RUNTIME" -o mutant"#).succeeds();
        assert_eq!(subject.run(&sandbox, &sandbox.path("mutant")).unwrap(), log.output);
        let error = compare(&log, &sandbox.decode(&[])).expect_err(&wrong);
        assert!(error.to_string().starts_with(DIFFERS), "{error}");
    }
}

fn one_less(line: &str) -> Option<String> {
    let (start, increment) = line.rsplit_once(", ").filter(|_| line.contains("= add i64"))?;
    Some(format!("{start}, {}", increment.parse::<i64>().ok()? - 1))
}

#[test]
fn it_fails_when_a_path_is_miscounted_missing_or_misdescribed() {
    let sandbox = Sandbox::new();
    let (_, log) = correct_run(&sandbox);
    let correct = sandbox.decode(&[]);
    let changes: [fn(&mut Vec<llvm_tests::decoded::Path>); 5] = [
        |paths| paths[0].count += 1,
        |paths| paths[0].count -= 1,
        |paths| drop(paths.pop()),
        |paths| paths[0].blocks.push(1),
        |paths| paths[0].start = llvm_tests::decoded::Start::Resume,
    ];
    for change in changes {
        let mut wrong = correct.clone();
        change(&mut wrong.functions[0].paths);
        assert!(compare(&log, &wrong).unwrap_err().to_string().starts_with(DIFFERS));
    }
}

/// `leaf` is reached by a tail call, as a callback, after an exception, and under recursion.
const CALLERS: &str = r#"
    extern "C" {
    int leaf(int n) { return n; }
    int tail(int n) { [[clang::musttail]] return leaf(n); }
    int fail(int n) { throw n; }
    [[gnu::no_profile_instrument_function]] void outside() {
      try { fail(0); } catch (int) { leaf(0); }
      tail(0);
      leaf(0);
    }
    void recurse(int n) { if (n) recurse(n - 1); else leaf(0); }
    }
    int main() { outside(); recurse(2); }"#;

fn log_of_callers(sandbox: &Sandbox, source: &str, build: Mode) -> Log {
    sandbox.write("callers.cpp", source);
    let mut subject = Subject { mode: build, ..Subject::new("callers.cpp", &["-O0"], "") };
    subject.run(sandbox, &subject.build(sandbox).unwrap()).unwrap();
    subject.mode = Mode::Context;
    Log::record(sandbox, &subject).unwrap()
}

#[test]
fn it_finds_each_frames_caller_by_itself() {
    let sandbox = Sandbox::new();
    let log = log_of_callers(&sandbox, CALLERS, Mode::Count);
    let mut calls = Vec::new();
    let visit = |event: Event| {
        if let Event::Called { symbol, caller, .. } = event {
            calls.push(format!("{symbol}<{}", caller.map_or("-".into(), |it| it.to_string())));
        }
    };
    log.replay(&sandbox.decode(&[]), visit).unwrap();
    let expected = "main<- fail<0 leaf<0 tail<0 leaf<3 leaf<0 recurse<0 recurse<6 recurse<7 leaf<8";
    assert_eq!(calls.join(" "), expected);
}

#[test]
fn it_fails_when_a_count_is_in_the_wrong_context() {
    let sandbox = Sandbox::new();
    // The profiler misplaces these callbacks, as guarantees.md says, so their caller is instrumented.
    let source = CALLERS.replace("[[gnu::no_profile_instrument_function]]", "");
    let log = log_of_callers(&sandbox, &source, Mode::Context);
    let correct = Mode::Context.decode(&sandbox, &[]).unwrap();
    compare(&log, &correct).unwrap();
    let leaf = correct.functions.iter().position(|function| function.symbol == "leaf").unwrap();
    for index in 0..correct.functions[leaf].paths[0].contexts.len() {
        let mut wrong = correct.clone();
        wrong.functions[leaf].paths[0].contexts[index].stack.pop();
        assert!(compare(&log, &wrong).unwrap_err().to_string().starts_with(DIFFERS));
    }
}
