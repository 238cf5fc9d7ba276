//! `--by`, and finding and naming code that was inlined.

use llvm_tests::Run;
use serde_json::{Value, json};

use crate::{SIGN, assert_shows, each, json, profiled, text};

/// The outer loop is entered once for 30 turns, and the inner one 30 times for 1 to 30 turns.
/// `bump` is inlined at every level of optimisation.
const NESTED: &str = "\
volatile int sink;
static inline __attribute__((always_inline)) void bump(int x) {
  if (x % 3 == 0)
    sink = x;
}
__attribute__((noinline)) void triangle(int n) {
  int i = 0;
  do {
    int j = 0;
    do
      bump(j);
    while (j++ < i);
  } while (++i < n);
}
int main(int argc, char **argv) {
  triangle(30 * argc);
  bump(argc);
}
";

fn sum(array: &Value, field: &str) -> f64 {
    each(array, field).as_array().unwrap().iter().map(|value| value.as_f64().unwrap()).sum()
}

#[test]
fn every_unit_sums_to_the_whole_cost() {
    let sandbox = profiled("nested.c", NESTED, &["-g"], "");
    for (unit, names) in [
        ("function", Some(json!(["triangle", "main"]))),
        ("inlined", Some(json!(["triangle", "bump", "main"]))),
        ("file", Some(json!(["nested.c"]))),
        ("line", None),
    ] {
        let report = json(&sandbox, &["--by", unit, "--top", "0"]);
        assert_eq!(report["by"], unit);
        assert_eq!(sum(&report["rows"], "cost"), report["totals"]["cost"].as_f64().unwrap());
        assert!((sum(&report["rows"], "share") - 1.0).abs() < 1e-9);
        assert!(report["rows"][0].get("entries").is_none());
        names.into_iter().for_each(|names| assert_eq!(each(&report["rows"], "name"), names));
    }
    assert_shows(&text(&sandbox, &["--by", "line"]), "bump nested.c:3 if (x % 3 == 0)");
    assert!(json(&sandbox, &[]).get("rows").is_none());
    sandbox.pathprof().args(["report", "--by", "line", "--sort", "count"]).exits_with(2);
}

#[test]
fn loops_have_their_trip_counts() {
    for flags in [&["-g"][..], &["-g", "-O1", "-fno-unroll-loops"]] {
        let sandbox = profiled("nested.c", NESTED, flags, "");
        let rows = &json(&sandbox, &["--by", "loop"])["rows"];
        assert_eq!(each(rows, "name"), json!(["triangle", "triangle"]));
        assert_eq!(each(rows, "entries"), json!([30, 1]));
        assert_eq!(each(rows, "iterations"), json!([465, 30]));
        assert_shows(&text(&sandbox, &["--by", "loop"]), "30 465 15.5 triangle nested.c:");
    }
}

#[test]
fn a_loop_is_named_by_its_own_line_and_not_by_a_helper_in_its_test() {
    let source = "static inline int peek(const char *s, int i, int n) { return i < n ? s[i] : 0; }\n\
        __attribute__((noinline)) int f(const char *s, int n) {\n  int i = 0, c;\n\
        while ((c = peek(s, i, n)) && c != '`')\n    i++;\n  return i;\n}\n\
        int main(int argc, char **argv) { return f(\"a string of some length\", 1000 * argc) == 0; }\n";
    let sandbox = profiled("peek.c", source, &["-g", "-O2"], "");
    assert_shows(&text(&sandbox, &[]), "One turn of the loop at line 4.");
    let row = &json(&sandbox, &["--by", "loop"])["rows"][0];
    assert_eq!([&row["name"], &row["line"]], [&json!("f"), &json!(4)]);
}

#[test]
fn an_inlined_function_is_found_in_its_callers() {
    let sandbox = profiled("nested.c", NESTED, &["-g"], "");
    let shown = sandbox.pathprof().args(["report", "--function", "bump"]).succeeds();
    assert_eq!(shown.stderr, "");
    assert_shows(&shown.stdout, "Filtered by --function bump to");
    let report = json(&sandbox, &["--function", "bump", "--top", "0", "--by", "inlined"]);
    assert_eq!(sum(&report["paths"], "count"), 466.0);
    assert_eq!(each(&report["rows"], "name"), json!(["bump"]));
    let absent = sandbox.pathprof().args(["report", "--function", "bumper"]).succeeds();
    assert_shows(&absent.stderr, "no function matches 'bumper', inlined or not");
}

#[test]
fn a_path_that_never_ran_can_be_drawn() {
    let sandbox = profiled("sign.c", format!("{SIGN}void unused(void) {{}}\n"), &["-g"], "");
    let count =
        |name: &str| json(&sandbox, &["--path", name])["paths"][0]["count"].as_u64().unwrap();
    let mut counts: Vec<_> =
        (0..8).map(|number| (count(&format!("sign#{number}")), number)).collect();
    counts.sort_unstable();
    assert_eq!(counts.iter().map(|it| it.0).collect::<Vec<_>>(), [0, 0, 0, 0, 0, 300, 300, 400]);
    let shown = text(&sandbox, &["--path", &format!("sign#{}", counts[0].1)]);
    assert_shows(&shown, "It never ran.");
    assert_shows(&shown, "3 ┃ if (x < 400) 1");
    assert_eq!(count("unused#0"), 0);
}

#[test]
fn a_library_function_is_named_and_drawn_by_the_code_inlined_into_it() {
    let source = "#include <algorithm>\nint v[5000];\nstruct Order {\n  bool operator()(int a, int b) const {\n\
        if (a % 7 != b % 7)\n      return a % 7 < b % 7;\n    return a < b;\n  }\n};\n\
        int main() {\n  for (int i = 0; i < 5000; i++) v[i] = i * 7919 % 5003;\n  std::sort(v, v + 5000, Order());\n}\n";
    let sandbox = profiled("order.cc", source, &["-g", "-O1"], "");
    let folded = text(&sandbox, &["--function", "*partition*", "--top", "1"]);
    assert_shows(&folded, "Order::operator() in std::__unguarded_partition_pivot#");
    assert_shows(&folded, "order.cc:5");
    assert!(!folded.contains("stl_algo.h"), "{folded}");
    assert_shows(&text(&sandbox, &["--function", "*partition*", "--std-frames"]), "stl_algo.h");
}

#[test]
fn a_counted_report_names_the_calls_that_it_cannot_see_into() {
    let source = "#include <stdlib.h>\nint own(int i) { return i; }\n\
        int main(void) { for (int i = 0; i < 1000; i++) free(calloc(own(i), 1)); }\n";
    let sandbox = profiled("calls.c", source, &["-g"], "");
    assert_shows(
        &text(&sandbox, &[]),
        "calloc (1,000 calls), free (1,000 calls). To see where the time goes, build with --pp-for=time.",
    );
    assert_eq!(each(&json(&sandbox, &[])["unseen_calls"], "name"), json!(["calloc", "free"]));
    assert!(!text(&profiled("sign.c", SIGN, &["-g"], ""), &[]).contains("for=time"));
}
