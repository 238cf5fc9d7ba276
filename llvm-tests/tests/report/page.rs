//! The HTML report in Chromium. `crates/render/tests/browser.js` does the clicking.

use llvm_tests::{Run, artefacts};

use crate::{SIGN, profiled, text};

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
