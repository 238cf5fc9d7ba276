//! The HTML report in Chromium. `crates/render/tests/browser.js` does the clicking.

use llvm_tests::{Run, artefacts};

use crate::{SIGN, assert_shows, profiled, text};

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

    let package = artefacts::repository().join("crates/render");
    assert!(
        package.join("node_modules").exists(),
        "run `npm ci` in crates/render/, as `cargo xtask test` does"
    );
    sandbox.command("node").arg(package.join("tests/browser.js")).succeeds();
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
