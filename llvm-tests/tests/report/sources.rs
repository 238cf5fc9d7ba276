//! Source files as they really are: moved, edited, oddly encoded or oddly named.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use llvm_tests::{Run, Sandbox};
use serde_json::json;

use crate::{SIGN, assert_shows, each, json, profiled, text, text_at};

#[test]
fn moved_missing_and_edited_sources_are_told_apart() {
    let sandbox = profiled("src/sign.c", SIGN, &["-g"], "");
    let states = |arguments: &[&str]| each(&json(&sandbox, arguments)["sources"], "state");
    assert_eq!(states(&[]), json!(["unchanged"]));

    fs_err::rename(sandbox.path("src"), sandbox.path("moved")).unwrap();
    assert_eq!(states(&[]), json!(["missing"]));
    let shown = text(&sandbox, &[]);
    assert_shows(&shown, "source not found");
    assert_shows(&shown, "--source-root");
    assert_shows(&shown, "3 ┃ 1 to line 4");

    let remap = format!("{}=moved", sandbox.path("src").display());
    for option in [["--source-root", "moved"], ["--remap", &remap]] {
        assert_eq!(states(&option), json!(["unchanged"]));
        assert_shows(&text(&sandbox, &option), "3 ┃ if (x < 400) 1 true");
    }

    sandbox.write("src/sign.c", SIGN.replace("x < 400", "x > 400"));
    assert_eq!(states(&[]), json!(["changed"]));
    let shown = text(&sandbox, &["--top", "3"]);
    assert_eq!(shown.matches("! changed since the build").count(), 3, "{shown}");
    assert!(!shown.contains(" true "), "{shown}");
    assert_eq!(states(&["--source-root", "moved"]), json!(["unchanged"]));
}

#[test]
fn a_build_without_checksums_says_that_edits_would_go_unnoticed() {
    let sandbox = profiled("sign.c", SIGN, &["-gdwarf-4"], "");
    assert_shows(&text(&sandbox, &[]), "no checksum");
}

#[test]
fn without_debug_info_blocks_are_shown_with_the_flag_that_adds_lines() {
    let shown =
        text(&profiled("sign.c", SIGN, &[], ""), &["--function", "sign", "--sort", "count"]);
    assert_shows(&shown, "b0→b1 b2→b4→b6");
    assert_shows(&shown, "‹block 0› 1 to block 1 40.0%");
    assert_shows(&shown, "-gline-tables-only");
}

/// The character above each caret, for text in which only CJK is wide.
fn above_carets(shown: &str) -> String {
    let lines: Vec<&str> = shown.lines().collect();
    let above = |(index, line): (usize, &&str)| {
        let column = line.chars().position(|character| character == '^')?;
        let source = lines[..index]
            .iter()
            .rfind(|line| line.trim_start().starts_with(|first: char| first.is_ascii_digit()))?;
        let is_wide = |character| ('\u{3000}'..'\u{a000}').contains(&character);
        source
            .chars()
            .flat_map(|character| vec![character; 1 + usize::from(is_wide(character))])
            .nth(column)
    };
    lines.iter().enumerate().filter_map(above).collect()
}

#[test]
fn carets_point_at_the_condition_in_any_encoding() {
    let long = format!("/* {} */", "x".repeat(30_000));
    let cases: [(&[u8], &[u8], &[u8]); 6] = [
        (b"\xef\xbb\xbf", b"", b"\n"),
        (b"// one\r\n// two\r\n", b"\t\t", b"\r\n"),
        (b"// one\r// two\r", b"", b"\r"),
        (b"", b"/* caf\xe9 \xe9\xe9 */", b"\n"),
        (b"", "/* 日本語 é */".as_bytes(), b"\n"),
        (b"", long.as_bytes(), b"\n"),
    ];
    for (start, filler, ending) in cases {
        let source = [
            start,
            b"int main(int n, char **v) { ",
            filler,
            b"if (n < 5 && ",
            filler,
            b"n > 7) return 1;",
            filler,
            filler,
            ending,
            b"}",
            ending,
        ];
        let sandbox = profiled("odd.c", source.concat(), &["-g", "-w"], "");
        let shown = text_at(&sandbox, 100, &[]);
        assert_eq!(above_carets(&shown), "<>", "{shown}");
        assert!(shown.lines().all(|line| line.chars().count() <= 100));
    }
}

#[test]
fn escapes_in_source_and_file_names_stay_text() {
    let sandbox = Sandbox::new();
    let name = OsStr::from_bytes(b"a b\xe9\x1b[31m<i>.c");
    sandbox
        .write(name, SIGN.replace("total += 1;", "total += 1; /* \x1b[2J \u{202e} </script> */"));
    sandbox.command(sandbox.build(name, &["-g", "-w"], "")).succeeds();

    let mut coloured = sandbox.pathprof();
    let coloured =
        coloured.arg("report").env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").succeeds().stdout;
    assert!(
        coloured.contains("\x1b[1m")
            && !coloured.contains("\x1b[2J")
            && !coloured.contains("\x1b[31m<")
    );
    assert_shows(&coloured, r"/* \x1b[2J \u{202e} </script> */");
    assert_shows(&coloured, r"a b\xe9\x1b[31m<i>.c:2");
    assert_eq!(each(&json(&sandbox, &[])["sources"], "state"), json!(["unchanged"]));
    assert!(!text(&sandbox, &["--format", "html"]).contains("<i>.c"));
}
