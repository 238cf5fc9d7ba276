//! The HTML pages in Chromium. The scripts in `crates/render/tests/` do the clicking.

use llvm_tests::{Run, Sandbox, artefacts};

use crate::{SIGN, assert_shows, profiled, text};

pub fn in_browser(sandbox: &Sandbox, script: &str) {
    let package = artefacts::repository().join("crates/render");
    assert!(
        package.join("node_modules").exists(),
        "run `npm ci` in crates/render/, as `cargo xtask test` does"
    );
    sandbox.command("node").arg(package.join("tests").join(script)).succeeds();
}

#[test]
fn the_page_works_offline_and_agrees_with_the_json() {
    let markup =
        "total += 1; /* </script><img src=//x.invalid/ onerror=\"document.title='ran'\"> */";
    let sandbox = profiled("<b>'sign\".c", SIGN.replace("total += 1;", markup), &["-g"], "");
    for file in ["report.html", "report.json"] {
        text(&sandbox, &["--sort", "count", "-o", file]);
    }
    assert_eq!(
        sandbox.read("report.html"),
        text(&sandbox, &["--sort", "count", "--format", "html"])
    );
    in_browser(&sandbox, "browser.js");
}

#[test]
fn the_pages_can_be_used_by_keyboard_and_on_a_phone() {
    let tests: String =
        (0..40).map(|n| format!("  if ((x + {n}) % 5 == 0)\n    total++;\n")).collect();
    let small: String = (0..100).map(|n| format!("void f{n}(void) {{}}\n")).collect();
    let calls: String = (0..100).map(|n| format!("f{n}();")).collect();
    let source = format!(
        "int total;\nvoid wide(int x) {{\n{tests}}}\n{small}\
         void choose(int x) {{\n  if (x > 0) {{\n    total++;\n  }} else if (x < -5) {{\n    total--;\n  }}\n}}\n\
         void scan(void) {{}}\nvoid scan_all(void) {{ for (int i = 0; i < 2000; i++) total++; scan(); }}\n\
         int main(void) {{ for (int i = 0; i < 1000; i++) wide(i); choose(1); scan_all(); {calls} }}\n"
    );
    let sandbox =
        profiled("a-distant-folder/and-a-long-way-further-down/many.c", source, &["-g"], "");
    text(&sandbox, &["-o", "report.html"]);
    text(&sandbox, &["--function", "scan*", "-o", "filtered.html"]);
    let sample = |name: &str| artefacts::repository().join("llvm-tests/samples/a1d011f").join(name);
    sandbox
        .pathprof()
        .args(["diff", "-o", "diff.html"])
        .arg(sample("fours.out"))
        .arg("llvmprof.out")
        .succeeds();
    sandbox
        .pathprof()
        .args(["causal", "report", "-o", "causal.html"])
        .arg(sample("pair.coz"))
        .succeeds();
    in_browser(&sandbox, "usability.js");
}

#[test]
fn the_page_of_a_large_program_says_which_functions_it_leaves_out() {
    let functions: String = (0..3010).map(|n| format!("void f{n}(void) {{}}\n")).collect();
    let calls: String = (0..3010).map(|n| format!("f{n}();\n")).collect();
    let sandbox =
        profiled("large.c", format!("{functions}int main(void) {{\n{calls}}}\n"), &[], "");
    let pages = |html: &str| html.matches("id=packed-").count();
    let html = text(&sandbox, &["--format", "html", "--sort", "count"]);
    assert_eq!(pages(&html), 3000);
    assert_shows(&html, "Not in this page: 11 more functions have 0.4% of the runs.");
    let html = text(&sandbox, &["--format", "html", "--function", "f999"]);
    assert!(pages(&html) == 1 && !html.contains("Not in this page"));
}
