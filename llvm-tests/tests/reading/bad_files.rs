use llvm_tests::{Run, Sandbox};

use crate::{assert_has, pathprof, stored};

const COMMANDS: [&str; 7] = [
    "calls",
    "coverage",
    "decode",
    "report",
    "merge -o sum.out",
    "export --format lcov",
    "diff merged.out",
];

/// Writes each kind of bad file, and gives its name with the cause that must be named.
fn bad_files(sandbox: &Sandbox) -> Vec<(&'static str, &'static str)> {
    let edited = |from: &str, to: &str, edit: fn(&mut Vec<u8>)| {
        let mut bytes = fs_err::read(sandbox.path(from)).unwrap();
        edit(&mut bytes);
        sandbox.write(to, bytes);
    };
    edited("live.out", "empty.out", Vec::clear);
    edited("live.out", "short.out", |bytes| bytes.truncate(5000));
    edited("live.out", "newer.out", |bytes| bytes[8] = 3);
    edited("merged.out", "flipped.out", |bytes| bytes[2000] ^= 1);
    let script = "echo 'int main(void) {}' > m.c; mkdir folder
        clang -fprofile-instr-generate --coverage -c m.c
        clang -fprofile-instr-generate --coverage m.o -o m; ./m";
    sandbox.shell(script).succeeds();
    vec![
        ("missing.out", "no such file"),
        ("folder", "directory"),
        ("empty.out", "is empty"),
        ("short.out", "cut short"),
        ("newer.out", "format version 3"),
        ("flipped.out", "checksum"),
        ("default.profraw", "a .profraw file"),
        ("m.gcda", "a .gcda file"),
        ("m", "an executable"),
        ("m.c", "not a pathprof profile"),
        ("/dev/zero", "not a pathprof profile"),
    ]
}

#[test]
fn every_command_names_a_bad_file_and_its_cause() {
    let sandbox = stored::samples();
    for (file, cause) in bad_files(&sandbox) {
        for command in COMMANDS {
            let output = pathprof(&sandbox, &format!("{command} {file}"), 1);
            assert_has(&output.stderr, &format!("{file}: "));
            assert_has(&output.stderr, cause);
            assert_eq!((&*output.stdout, output.stderr.lines().count()), ("", 1));
        }
    }
    assert!(!sandbox.path("sum.out").exists());
}

#[test]
fn bad_files_among_good_ones_are_named_and_skipped() {
    let sandbox = stored::samples();
    sandbox.write("bad.out", "text");
    let output = pathprof(&sandbox, "decode live.out bad.out merged.out --format json", 1);
    assert_has(&output.stderr, "skipped bad.out: not a pathprof profile");
    let decoded: llvm_tests::Decoded = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(decoded.function("classify").total(), 400);
    assert_eq!(decoded.incomplete[0].reason, "unreadable-file");

    pathprof(&sandbox, "merge bad.out live.out -o sum.out", 1);
    sandbox.shell("pathprof merge merged.out -o - | cmp sum.out -").succeeds();
    assert_has(&pathprof(&sandbox, "decode bad.out bad.out", 1).stderr, "none of the 2 files");
}

#[test]
fn no_result_replaces_a_file_whose_counts_it_lacks() {
    let sandbox = stored::samples();
    sandbox.write("bad.out", "text");
    sandbox.shell("cp merged.out kept.out").succeeds();
    pathprof(&sandbox, "merge live.out bad.out -o bad.out", 1);
    assert_eq!(sandbox.read("bad.out"), "text");
    for command in [
        "calls",
        "coverage",
        "decode",
        "export --format dot",
        "diff live.out",
        "merge live.out --since",
    ] {
        pathprof(&sandbox, &format!("{command} merged.out -o ./merged.out"), 1);
    }
    sandbox.shell("cmp kept.out merged.out").succeeds();
}
