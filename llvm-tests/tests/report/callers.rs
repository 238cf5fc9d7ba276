//! What the report says of callers.

use llvm_tests::{Run, Sandbox};
use serde_json::json;

use crate::page::in_browser;
use crate::{assert_shows, each, json, profiled, text};

/// `rare` makes 1% of `work`'s calls and causes most of its turns, all of which add.
const PROGRAM: &str = "\
volatile int sink;
void work(int n, int adds) {
  for (int i = 0; i < n; i++)
    if (adds)
      sink++;
}
void often(void) { work(1, 0); }
void rare(void) { work(9801, 1); }
static inline __attribute__((always_inline)) void helper(void) { rare(); }
int main(void) {
  for (int i = 0; i < 99; i++) often();
  helper();
}
";

#[test]
fn a_hot_path_has_its_callers_and_the_page_leads_from_them_to_it() {
    let sandbox = Sandbox::new();
    sandbox.write("calls.c", PROGRAM);
    sandbox.build("calls.c", &["-g"], "mode=trace");
    sandbox.pathprof().args(["wpp", "record", "-o", "llvmprof.out", "--", "./calls"]).succeeds();
    let report = json(&sandbox, &[]);
    assert_eq!(report["paths"][0]["count"], 9800);
    let caller = json!({"function": "rare", "file": "calls.c", "line": 8, "share": 1.0});
    assert_eq!(report["paths"][0]["callers"], json!([caller]));
    assert_eq!(each(&report["specializations"], "runs"), json!([9801]));
    let shown = text(&sandbox, &[]);
    assert_shows(&shown, "Its runs come 100% from rare (calls.c:8).");
    assert_shows(&shown, "work: Called from rare (calls.c:8), which causes");

    text(&sandbox, &["-o", "report.html"]);
    in_browser(&sandbox, "flame.js");
}

#[test]
fn a_library_function_is_charged_to_the_lines_that_call_it() {
    let source = "#include <algorithm>\nint v[3000], w[30];\nvoid order(int *v, int n) {\n\
        std::sort(v, v + n);\n}\nint main() {\n  for (int i = 0; i < 3000; i++) v[i] = i * 7919 % 3001;\n\
        order(v, 3000);\n}\n";
    let sandbox = profiled("order.cc", source, &["-g"], "");
    let report = json(&sandbox, &["--by", "line", "--top", "0"]);
    let row = &report["rows"][0];
    assert_eq!([&row["name"], &row["line"]], [&json!("order"), &json!(4)]);
    assert!(row["share"].as_f64().unwrap() > 0.9, "{row}");
    let costs = each(&report["rows"], "cost");
    let sum: u64 = costs.as_array().unwrap().iter().map(|cost| cost.as_u64().unwrap()).sum();
    assert_eq!(report["totals"]["cost"], sum);
    assert_shows(&text(&sandbox, &["--top", "1"]), "1. order in ");
    assert_ne!(json(&sandbox, &["--by", "line", "--std-frames"])["rows"][0]["name"], "order");
}
