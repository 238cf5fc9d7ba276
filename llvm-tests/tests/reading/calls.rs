//! `calls` and the exports that have callers, on a program whose calls are known by arithmetic.

use llvm_tests::{Run, Sandbox};
use serde_json::Value;

use crate::export::{flame_graph, pprof, top_values};
use crate::{assert_has, json, pathprof};

/// `rare` makes 1% of `work`'s calls, and causes 99% of its turns.
const PROGRAM: &str = "\
#include <stdlib.h>
#define KEEP __attribute__((noinline, disable_tail_calls))
volatile int sink;
KEEP void work(int n) { for (int i = 0; i < n; i++) sink++; }
KEEP void often(void) { work(sink < 0 ? 0 : 1); }
KEEP void rare(void) { work(sink < 0 ? 0 : 9801); }
static inline __attribute__((always_inline)) void helper(void) { rare(); }
KEEP int fib(int n) { if (n < 2) return n; int sum = fib(n - 1); sink++; return sum + fib(n - 2) + sink; }
KEEP void left(void) { sink++; }
KEEP void right(void) { sink--; }
void (*volatile sides[])(void) = {left, right};
int comparisons;
KEEP int compare(const void *a, const void *b) { comparisons++; return *(int *)a - *(int *)b; }
KEEP void sort(void) { int v[] = {2, 1}; qsort(v, 2, sizeof *v, compare); sink += v[0]; }
KEEP void last(void) { sink++; }
__attribute__((noinline)) void jump(void) { sink++; __attribute__((musttail)) return last(); }
KEEP int main(void) {
  for (int i = 0; i < 99; i++) often();
  helper();
  for (int i = 0; i < 30; i++) sides[i % 3 == 0]();
  sort();
  jump();
  sink = fib(10 + (sink < 0));
  return comparisons != 1;
}
";

/// Leaves the program's profile or trace in the file `p`.
fn profiled(options: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("calls.c", PROGRAM);
    sandbox.build("calls.c", &["-O1", "-g", "-fno-unroll-loops"], options);
    let run = if options.contains("trace") { "wpp record" } else { "run" };
    pathprof(&sandbox, &format!("{run} -o p -- ./calls"), 0);
    sandbox
}

#[track_caller]
fn named<'a>(list: &'a Value, symbol: &str) -> &'a Value {
    let found = list.as_array().unwrap().iter().find(|it| it["symbol"] == symbol);
    found.unwrap_or_else(|| panic!("no {symbol} in {list}"))
}

fn sum(list: &Value, field: &str) -> u64 {
    list.as_array().unwrap().iter().map(|it| it[field].as_u64().unwrap()).sum()
}

/// The share of `work`'s cost that is laid to `rare`.
fn blame(functions: &Value) -> f64 {
    let work = named(functions, "work");
    let cost = |it: &Value| it["inclusive_cost"].as_f64().unwrap();
    cost(named(&work["callers"], "rare")) / cost(work)
}

/// What holds with or without contexts.
fn check_direct_calls(functions: &Value) {
    let (work, fib) = (named(functions, "work"), named(functions, "fib"));
    assert_eq!(work["calls"], 100);
    let often = named(&work["callers"], "often");
    assert_eq!((&often["calls"], &often["line"]), (&99.into(), &5.into()));
    assert_eq!((&often["file"], &often["indirect"]), (&"calls.c".into(), &false.into()));
    assert_eq!((&fib["calls"], sum(&fib["callees"], "calls")), (&177.into(), 176));
    assert_eq!(named(&fib["callers"], "main")["inclusive_cost"], fib["self_cost"]);
    assert_eq!(named(&fib["callers"], "fib")["recursive"], true);
    assert_eq!(named(&named(functions, "last")["callers"], "jump")["calls"], 1);
    let qsort = named(&named(functions, "sort")["callees"], "qsort");
    assert_eq!((&qsort["calls"], &qsort["instrumented"]), (&1.into(), &false.into()));
}

/// With `at=source`, `helper` is a function like any other.
fn check_inlined_frames(functions: &Value) {
    assert_eq!(
        named(&named(functions, "rare")["callers"], "main")["inlined_in"][0]["name"],
        "helper"
    );
    let helper = named(&named(functions, "main")["inlined"], "helper");
    let cost = |it: &Value, field: &str| it[field].as_u64().unwrap();
    let below = cost(helper, "inclusive_cost") - cost(helper, "self_cost");
    assert_eq!(below, cost(named(functions, "rare"), "inclusive_cost"));
}

#[test]
fn without_contexts_direct_calls_are_exact_and_costs_are_marked_as_estimates() {
    let sandbox = profiled("");
    let calls = json(&sandbox, "calls p");
    assert_eq!(calls["inclusive"], "estimated");
    check_direct_calls(&calls["functions"]);
    check_inlined_frames(&calls["functions"]);
    assert!((blame(&calls["functions"]) - 0.01).abs() < 0.001);
    assert_eq!(named(&calls["functions"], "left")["calls_from_elsewhere"], 20);
    assert_has(&pathprof(&sandbox, "calls p", 0).stdout, "--pp-context=on");
}

const WITH_CONTEXTS: &[&str] = &["mode=trace", "mode=trace;at=source", "context=on"];

#[test]
fn contexts_blame_the_caller_that_causes_the_work() {
    for options in WITH_CONTEXTS {
        let calls = json(&profiled(options), "calls p");
        let functions = &calls["functions"];
        assert_eq!(calls["inclusive"], "exact", "{options}");
        check_direct_calls(functions);
        if !options.contains("at=source") {
            check_inlined_frames(functions);
        }
        assert!(blame(functions) > 0.95, "{options}");
        assert_eq!(named(functions, "main")["inclusive_cost"], sum(functions, "self_cost"));
        for (side, calls) in [("left", 20), ("right", 10)] {
            let caller = named(&named(functions, side)["callers"], "main");
            assert_eq!((&caller["calls"], &caller["indirect"]), (&calls.into(), &true.into()));
        }
        let callback = named(&named(functions, "compare")["callers"], "sort");
        assert_eq!((&callback["calls"], &callback["through"]), (&1.into(), &"qsort".into()));
    }
}

#[test]
fn each_export_has_the_callers_and_its_reader_shows_the_same_totals() {
    for options in WITH_CONTEXTS.iter().filter(|options| !options.contains("at=source")) {
        let sandbox = profiled(options);
        let calls = json(&sandbox, "calls p");
        let cost =
            |symbol, field: &str| named(&calls["functions"], symbol)[field].as_u64().unwrap();
        let (total, rare) = (cost("main", "inclusive_cost"), cost("rare", "inclusive_cost"));

        let folded = pathprof(&sandbox, "export --format folded p", 0).stdout;
        assert_has(&folded, "\nmain;helper;rare;work;work#");
        assert_has(&flame_graph(&folded), &format!("total_samples=\"{total}\""));
        let only_work = pathprof(&sandbox, "export --format folded --function work p", 0).stdout;
        assert_has(&only_work, "main;often;work;work#");
        let own = cost("work", "self_cost");
        assert_has(&flame_graph(&only_work), &format!("total_samples=\"{own}\""));

        pathprof(&sandbox, "export --format pprof p -o p.pb.gz", 0);
        let top = pprof(&sandbox, "-top -nodefraction=0 -nodecount=5000");
        assert_eq!((top_values(&top, "main").1, top_values(&top, "rare").1), (total, rare));
        let listing = pprof(&sandbox, "-list '^main$'");
        let helper =
            &named(&named(&calls["functions"], "main")["inlined"], "helper")["inclusive_cost"];
        assert_has(&listing, &format!(" {helper}     19:  helper();"));

        let script = "pathprof export --format callgrind p -o c.out
            callgrind_annotate --inclusive=yes --threshold=100 --show-percs=no c.out | tr -d ,";
        let annotated = sandbox.shell(script).succeeds();
        assert_eq!(annotated.stderr, "");
        for (value, name) in
            [(total, "PROGRAM TOTALS"), (total, "calls.c:main"), (rare, "calls.c:rare")]
        {
            let line = annotated.stdout.lines().find(|line| line.trim_end().ends_with(name));
            assert_eq!(
                line.unwrap().split_whitespace().next(),
                Some(&*value.to_string()),
                "{name}"
            );
        }
    }
}

#[test]
fn calls_that_never_return_keep_their_callers() {
    let sandbox = Sandbox::new();
    let source = "
        #include <setjmp.h>
        jmp_buf back; volatile int sink;
        void leave(void) { longjmp(back, 1); }
        void middle(void) { leave(); }
        void after(void) { sink++; }
        int main(void) { if (!setjmp(back)) middle(); after(); }";
    sandbox.write("jump.c", source);
    sandbox.build("jump.c", &["-O0", "-g"], "mode=trace");
    pathprof(&sandbox, "wpp record -o p -- ./jump", 0);
    let calls = json(&sandbox, "calls p");
    assert_eq!(named(&named(&calls["functions"], "leave")["callers"], "middle")["calls"], 1);
    assert_eq!(named(&calls["functions"], "after")["calls"], 1);
    assert_eq!(named(&calls["functions"], "main")["inclusive_cost"], calls["total_cost"]);
}

#[test]
fn a_root_that_never_returns_was_called() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "end.c",
        "#include <stdlib.h>\nvoid end(void) { exit(0); }\nint main(void) { end(); }",
    );
    let program = sandbox.build("end.c", &["-O0", "-g"], "context=on");
    sandbox.command(&program).succeeds();
    let calls = json(&sandbox, "calls");
    assert_eq!(["main", "end"].map(|name| &named(&calls["functions"], name)["calls"]), [1, 1]);
}
