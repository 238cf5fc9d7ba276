//! Code that the optimiser has changed, and paths that are too long to draw whole.

use std::fmt::Write;

use serde_json::json;

use crate::{SIGN, assert_shows, each, json, profiled, text};

const CLAMP: &str = "\
__attribute__((noinline)) int clamp(int x) {
  if (x & 8)
    x = 3;
  return x;
}
__attribute__((noinline)) void add(int *restrict to, int *restrict from, int n) {
  for (int i = 0; i < n; i++)
    to[i] += from[i];
}
int to[4096], from[4096];
int main(int argc, char **argv) {
  add(to, from, 4096 * argc);
  return clamp(argc) - 1;
}
";

#[test]
fn says_what_the_optimiser_did_and_points_to_the_source_paths() {
    let optimised = profiled("clamp.c", CLAMP, &["-g", "-O2"], "");
    let clamp = text(&optimised, &["--function", "clamp"]);
    assert_shows(&clamp, "if (x & 8) - select");
    assert_shows(&clamp, "--pp-at=source");
    assert_eq!(json(&optimised, &["--function", "clamp"])["paths"][0]["steps"], json!([]));
    assert_shows(&text(&optimised, &["--function", "add", "--top", "1"]), "vectorised");

    let source = profiled("clamp.c", CLAMP, &["-g", "-O2"], "at=source");
    let shown = text(&source, &[]);
    assert_shows(&shown, "if (x & 8) 1 false");
    assert!(!shown.contains("vectorised") && !shown.contains("at=source"), "{shown}");
}

#[test]
fn an_optimised_branch_is_named_by_where_it_leads() {
    let source = SIGN
        .replace("int total", "volatile int total")
        .replace("void sign", "__attribute__((noinline)) void sign");
    let report = json(
        &profiled("sign.c", source, &["-g", "-O2"], ""),
        &["--function", "sign", "--sort", "count"],
    );
    assert_eq!(
        each(&report["paths"][0]["steps"], "outcome"),
        json!(["to merged code", "to line 9"])
    );
    assert!(!report.to_string().contains("\"true\"") && !report.to_string().contains("\"false\""));
}

#[test]
fn twenty_inlined_calls_make_one_labelled_snippet() {
    let mut source =
        "volatile int sink;\nstatic void f0(int x) {\n  if (x % 3)\n    sink = x;\n}\n".to_owned();
    for level in 1..=20 {
        writeln!(source, "static void f{level}(int x) {{ f{}(x + 3); }}", level - 1).unwrap();
    }
    source += "__attribute__((noinline)) void outer(int x) { f20(x); }\n";
    source +=
        "int main(int argc, char **argv) { for (int i = 0; i < 300 * argc; i++) outer(i); }\n";
    let shown = text(
        &profiled("deep.c", source, &["-g", "-O2"], ""),
        &["--function", "outer", "--top", "1"],
    );
    assert_shows(&shown, "inlined f0 (deep.c), by way of f20 and 19 more");
    assert_shows(&shown, "if (x % 3) 1 to line 4 66.7%");
    assert!(shown.lines().count() < 40, "{shown}");
}

#[test]
fn the_standard_library_is_folded_unless_asked_for() {
    let source = "#include <vector>\nint main(int argc, char **) {\n  std::vector<int> all;\n\
        for (int i = 0; i < 1000 * argc; i++)\n    all.push_back(i);\n  return all[5] - 5;\n}\n";
    let sandbox = profiled("push.cc", source, &["-g", "-O2"], "");
    let folded = text(&sandbox, &["--function", "main"]);
    assert_shows(&folded, "‹in vector::push_back›");
    assert!(!folded.contains("stl_vector.h"), "{folded}");
    assert_shows(
        &text(&sandbox, &["--function", "main", "--std-frames"]),
        "inlined vector::push_back (stl_vector.h)",
    );
}

#[test]
fn a_long_path_is_condensed_and_says_so() {
    let mut source = "int total;\nvoid many(int x) {\n".to_owned();
    for test in 0..50 {
        writeln!(source, "  if (x == {test})\n    total++;").unwrap();
    }
    source += "}\nint main(void) { many(-1); many(-1); many(25); }\n";
    let sandbox = profiled("many.c", source, &["-g"], "");
    let condensed = text(&sandbox, &["--function", "many", "--top", "1"]);
    assert_shows(&condensed, "if (x == 25) 26 false 66.7%");
    assert_shows(&condensed, "Not drawn: 49 steps that never went another way");
    assert_eq!(condensed.matches("if (x ==").count(), 3, "{condensed}");
    let full = text(&sandbox, &["--function", "many", "--top", "1", "--full"]);
    assert_eq!(full.matches("if (x ==").count(), 50);
}
