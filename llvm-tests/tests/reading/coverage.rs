//! `coverage`: its totals, its gate, the identity of files, and the paths that it proposes.

use std::collections::BTreeSet;

use llvm_tests::{Run, Sandbox, artefacts};
use serde_json::{Value, json};

use crate::{assert_has, json, pathprof};

/// Each argument is a pair of digits for `route`.
const ROUTE: &str = "\
volatile int sink;
int route(int urgent, int large) {
  if (urgent)
    sink = 1;
  if (large)
    sink = 2;
  if (sink > 9)
    return 1; // </script><b>
  return 0;
}
void never(void) { sink = 3; }
int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    route(argv[i][0] - '0', argv[i][1] - '0');
}
";

fn tested_and_real() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("route.c", ROUTE);
    sandbox.build("route.c", &["-O0", "-g"], "at=source");
    sandbox.shell("./route 00 11; LLVMPROF_OUTPUT=real ./route 11 10 01 10 10").succeeds();
    sandbox
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

#[test]
fn totals_are_a_gate() {
    let sandbox = tested_and_real();
    let expected = json!({
        "functions": {"covered": 2, "total": 3},
        "lines": {"covered": 10, "total": 12},
        "branches": {"covered": 7, "total": 8},
    });
    assert_eq!(json(&sandbox, "coverage")["totals"], expected);
    pathprof(&sandbox, "coverage --fail-under branches=87.5 --fail-under functions=66", 0);
    let failed = pathprof(&sandbox, "coverage --fail-under lines=50,branches=87.6 --annotate", 3);
    assert_has(&failed.stderr, "7 of 8 branches");
    assert_has(&failed.stdout, "     7      2       1/2 !   if (sink > 9)\n");
    assert_has(&failed.stdout, "--pp-for=coverage");
    pathprof(&sandbox, "coverage --fail-under paths=5", 2);
    pathprof(&sandbox, "coverage --exclude route.c --fail-under lines=5", 1);
    pathprof(&sandbox, "coverage --against real -o real", 1);
}

#[test]
fn real_input_shows_paths_whose_branches_are_all_covered() {
    let sandbox = tested_and_real();
    let untested = |tests: &str| {
        let coverage = json(&sandbox, &format!("coverage {tests} --against real"));
        let row = |it: &Value| json!([it["symbol"], it["count_against"], it["all_edges_covered"]]);
        items(&coverage["untested"]).map(row).collect::<Value>()
    };
    assert_eq!(untested("llvmprof.out"), json!([["route", 3, true], ["route", 1, true]]));

    // Another build's paths have other numbers, so they are matched by their decisions.
    sandbox.build("route.c", &["-O2", "-g"], "at=source");
    let script = "LLVMPROF_OUTPUT=more ./route 00 11 10; LLVMPROF_OUTPUT=fewer ./route 11 11";
    sandbox.shell(script).succeeds();
    assert_eq!(untested("more"), json!([["route", 1, true]]));
    assert_eq!(untested("fewer"), json!([["route", 3, false], ["route", 1, false]]));
}

/// Only `free_pair`, `overlap` and `kinds` have a path that can run and that (0, 0) and (20, 20) miss.
const CORRELATED: &str = "\
#include <stdlib.h>
volatile int sink;
#define LIMIT 3
void free_pair(int a, int b) {
  if (a) sink++;
  if (b > 3) sink--;
}
void twice(int a, int b) {
  if (a > b / 2) sink++;
  if (a > b / 2) sink--;
}
void implied(int a, int b) {
  if (a > 10) sink++;
  if (a >= 11) sink--;
  if (!(a < 11)) sink--;
}
void overlap(int a, int b) {
  if (a > 10) sink++;
  if (a > 5) sink--;
}
void flag(int a, int b) {
  int found = 0;
  if (a)
    found = 1;
  if (found) sink++;
}
void copied(int a, int b) {
  int big = a > 10;
  if (a > 10) sink++;
  if (big) sink--;
}
void counted(int a, int b) {
  for (int i = 0; i < LIMIT; i++) sink++;
}
void kinds(int a, int b) {
  switch (a) {
  case 1: sink++; break;
  case 20: sink--; break;
  }
  if (a == 20) sink++;
}
void all(int a, int b) {
  free_pair(a, b), twice(a, b), implied(a, b), overlap(a, b);
  flag(a, b), copied(a, b), counted(a, b), kinds(a, b);
}
int main(int argc, char **argv) {
  for (int a = 0; a <= 20; a += atoi(argv[1]))
    for (int b = argc > 2 ? 0 : a; b <= (argc > 2 ? 20 : a); b++) all(a, b);
}
";

#[test]
fn the_proposed_paths_are_those_that_some_input_takes() {
    let sandbox = Sandbox::new();
    sandbox.write("pairs.c", CORRELATED);
    sandbox.build("pairs.c", &["-O0", "-g"], "at=source");
    sandbox.shell("./pairs 20; LLVMPROF_OUTPUT=every ./pairs 1 all").succeeds();
    let paths = |arguments: &str| -> BTreeSet<String> {
        let coverage = json(&sandbox, &format!("coverage --top 0{arguments}"));
        let paths = items(&coverage["untested"]).filter(|it| it["symbol"] != "main");
        paths.map(|it| format!("{}#{}", it["symbol"], it["id"])).collect()
    };
    let possible = paths(" --against every");
    assert_eq!(possible.len(), 4, "{possible:?}");
    assert_eq!(paths(""), possible);
}

/// The counts of line 2 in each file whose name ends in `name`, and what the export warned of.
fn second_lines(sandbox: &Sandbox, name: &str) -> (Vec<u64>, String) {
    let output =
        pathprof(sandbox, "coverage --format json --source-root disk --source-root net", 0);
    let coverage: Value = serde_json::from_str(&output.stdout).unwrap();
    let files = items(&coverage["files"]).filter(|it| it["file"].as_str().unwrap().ends_with(name));
    let lines = files.flat_map(|file| items(&file["lines"])).filter(|it| it["line"] == 2);
    (lines.map(|it| it["count"].as_u64().unwrap()).collect(), output.stderr)
}

#[test]
fn a_file_has_one_identity_and_shares_it_with_no_other() {
    let sandbox = Sandbox::new();
    sandbox.write("include/sign.h", "static inline int sign(int v) {\n  return v < 0;\n}\n");
    sandbox.write(
        "disk/util.c",
        "#include \"../include/sign.h\"\nint disk(int v) { return sign(v); }\n",
    );
    sandbox
        .write("net/util.c", "#include \"../link/sign.h\"\nint net(int v) { return sign(v); }\n");
    sandbox.write("grammar/rules.y", "%%\nrule: action;\n");
    let main = "int disk(int), net(int);\n#line 1 \"grammar/rules.y\"\nint main(void) {\n return disk(1) + net(2) + net(3); }";
    sandbox.write("build/main.c", main);
    let script = r#"ln -s include link
        for d in disk net; do (cd $d; pathprof cc -O0 -ffile-prefix-map="$PWD"=. -c util.c); done
        (cd build; pathprof cc -O0 main.c ../disk/util.o ../net/util.o -o app); build/app"#;
    sandbox.shell(script).succeeds();
    assert_eq!(second_lines(&sandbox, "sign.h").0, [3]);
    assert_eq!(second_lines(&sandbox, "/disk/util.c").0, [1]);
    assert_eq!(second_lines(&sandbox, "/net/util.c").0, [2]);
    let (counts, warnings) = second_lines(&sandbox, "rules.y");
    assert_eq!(counts, [1]);
    assert_has(&warnings, "/grammar/rules.y: taken for a file");
    assert!(!warnings.contains("/build/grammar") && !warnings.contains("util.c"), "{warnings}");

    sandbox.shell("rm disk/util.c net/util.c").succeeds();
    let (counts, warnings) = second_lines(&sandbox, "util.c");
    assert_eq!(BTreeSet::from_iter(counts), [1, 2].into());
    assert_has(&warnings, "util.c: several different files have this name");
}

#[test]
fn what_the_compiler_adds_is_not_counted_and_genhtml_has_no_complaint() {
    let source = "\
#include <string>
struct Named { std::string name; virtual ~Named() {} };
int size(int x) { return x; }
int size(double) { return 8; }
template <class T> T same(T x) { return x; }
int main(int n, char **) {
  Named one, two = one;
  int r = n > 100
    ? (n > 200 ? size(1) : size(2.0)) : size(0);
  auto unused = [](int x) {
    return x + 1;
  };
  if (n > 5) r = unused(same(1.5));
  return same(r);
}
";
    let sandbox = Sandbox::new();
    sandbox.write("a.cc", source);
    sandbox.shell("pathprof c++ --pp-at=source -O0 a.cc -o a; ./a").succeeds();
    let coverage = json(&sandbox, "coverage");
    let [file] = &coverage["files"].as_array().unwrap()[..] else { panic!("{coverage}") };
    let functions = items(&file["functions"]).map(|it| json!([it["line"], it["count"]]));
    assert_eq!(
        functions.collect::<Value>(),
        json!([[2, 2], [3, 1], [4, 0], [5, 1], [6, 1], [10, 0]])
    );
    assert_eq!(file["totals"]["branches"], json!({"covered": 2, "total": 6}));

    let lcov = pathprof(&sandbox, "export --format lcov", 0).stdout;
    assert_has(&lcov, "FN:3,_Z4sizei\nFN:4,_Z4sized\n");
    assert_has(&lcov, "\nFN:10,11,_Z");
    assert_has(&lcov, "\nBRDA:8,1,0,-\n");
    let for_2 = pathprof(&sandbox, "export --format lcov2", 0).stdout;
    assert_has(&for_2, "FN:3,3,_Z4sizei\n");
    assert_eq!(for_2.matches("\nFNDA:").count(), 7);
    sandbox.write("a.info", lcov);
    let genhtml = sandbox.shell("genhtml --branch-coverage a.info -o html").succeeds();
    assert_eq!(genhtml.stderr, "");
    assert_has(&genhtml.stdout, "(4 of 7 functions)");
}

#[test]
fn the_page_agrees_with_the_json_in_a_browser() {
    let sandbox = Sandbox::new();
    sandbox.write("a.h", "static void first(void) {}\n");
    sandbox.write(
        "route.c",
        ROUTE
            .replace("char **argv) {", "char **argv) { first();")
            .replace("volatile int sink;", "#include \"a.h\"\nvolatile int sink;"),
    );
    sandbox.build("route.c", &["-O0", "-g"], "at=source");
    sandbox
        .shell(
            "./route 00 11; pathprof coverage -o coverage.html; pathprof coverage -o coverage.json",
        )
        .succeeds();
    sandbox
        .command("node")
        .arg(artefacts::repository().join("crates/render/tests/coverage.js"))
        .succeeds();
}

/// Each project tests one of its two functions, and four of that function's five lines.
#[test]
fn the_guides_recipes_lead_from_tests_to_a_gate() {
    let guide =
        fs_err::read_to_string(artefacts::repository().join("docs/guides/coverage.md")).unwrap();
    let recipes =
        Vec::from_iter(guide.split("```sh\n").skip(1).filter_map(|it| it.split("```").next()));
    assert_eq!(recipes.len(), 2);
    for recipe in recipes {
        let sandbox = Sandbox::new();
        let cmake = "cmake_minimum_required(VERSION 3.20)\nproject(p CXX)\nenable_testing()\n\
            add_executable(check tests/check.cc)\nadd_test(check check)\n";
        sandbox.write("CMakeLists.txt", cmake);
        let header = "inline int half(int x) {\n  int y = x / 2;\n  if (x < 0)\n    return 0;\n  return y;\n}\n\
            inline int unused() { return 1; }\n";
        sandbox.write("half.h", header);
        sandbox.write("tests/check.cc", "#include \"../half.h\"\nint main() { return half(1); }\n");
        sandbox.write("Cargo.toml", "[package]\nname = \"p\"\nedition = \"2021\"\n");
        let library = "pub fn half(x: i32) -> i32 {\n  let y = x / 2;\n  if x < 0 {\n    return 0;\n  }\n  y\n}\n\
            /// ```\n/// assert_eq!(p::half(2), 1);\n/// ```\npub fn unused() -> i32 { 1 }\n";
        sandbox.write("src/lib.rs", library);
        sandbox.write("tests/check.rs", "#[test]\nfn half() { assert_eq!(p::half(1), 0); }\n");

        let gated = sandbox.shell(recipe).env_remove("PATHPROF_LLVM").exits_with(3);
        assert_has(
            &gated.stdout,
            "1 of 2 functions (50.0%), 4 of 6 lines (66.7%) and 1 of 2 branches",
        );
        assert!(
            !gated.stdout.contains("Warning") && !gated.stderr.contains("functions are"),
            "{}",
            gated.stdout
        );
    }
}

#[test]
fn the_lines_that_lead_to_an_exception_have_run() {
    let source = "\
volatile int sink;
void check(int x) { if (x) throw x; }
void parse(int x) {
  sink = 1;
  check(x);
  sink = 2;
  check(0);
}
long down(long n) { return n ? down(n - 1) : sink - 1; }
int main(int argc, char **) {
  try { parse(argc); } catch (int) { return down(DEPTH); }
  return 1;
}
";
    let sandbox = Sandbox::new();
    sandbox.write("a.cc", source);
    // The optimised build needs its tail calls.
    for flags in ["-O0 -DDEPTH=10", "-O2 -DDEPTH=10000000"] {
        sandbox
            .shell(&format!(
                "pathprof c++ --pp-for=coverage {flags} a.cc -o a; pathprof run -- ./a"
            ))
            .succeeds();
        let coverage = json(&sandbox, "coverage");
        let lines = items(&coverage["files"][0]["lines"]).filter(|it| it["count"] == 0);
        assert_eq!(
            lines.map(|it| it["line"].clone()).collect::<Value>(),
            json!([6, 7, 12]),
            "{flags}"
        );
        assert_eq!(coverage["warnings"], json!([]));
    }
}
