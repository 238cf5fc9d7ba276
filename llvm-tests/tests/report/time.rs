//! `for=time`: own code, libraries and the kernel, each at its call site.

use llvm_tests::{Run, Sandbox};
use serde_json::Value;

use crate::{assert_shows, json, text};

/// One path of `main` makes every call. Each takes a tenth of a second, by the thread's own clock.
const PROGRAM: &str = "\
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#define FOR_A_WHILE for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
char buffer[1 << 20];
volatile int sink;
__attribute__((noinline)) void foreign(void) { FOR_A_WHILE for (int i = 0; i < 99999; i++) sink++; }
__attribute__((noinline)) void own(void) { FOR_A_WHILE for (int i = 0; i < 99999; i++) sink++; }
__attribute__((noinline)) void clear(void) { FOR_A_WHILE memset(buffer, sink, sizeof buffer); }
__attribute__((noinline)) void fill(int from) { FOR_A_WHILE sink = read(from, buffer, sizeof buffer); }
int main(void) {
  own();
  foreign();
  clear();
  fill(open(\"/dev/urandom\", O_RDONLY));
}
";

/// Each true share is a quarter. The bounds allow for a busy machine.
#[track_caller]
fn assert_quarters(share: &Value, quarters: f64) {
    assert!((share.as_f64().unwrap() - quarters / 4.0).abs() < 0.14, "{share}");
}

#[test]
fn time_in_other_code_is_charged_to_its_call_site() {
    let sandbox = Sandbox::new();
    sandbox.write("time.c", PROGRAM);
    let program = sandbox.build("time.c", &["-g", "-O1"], "for=time;exclude=fun:foreign");
    for avoids_perf in ["1", "0"] {
        let mut run = sandbox.pathprof();
        run.env("PATHPROF_NO_PERF", avoids_perf).args(["run", "--period", "500us", "--"]);
        run.arg(&program).succeeds();
        let report = json(&sandbox, &["--sort", "time", "--by", "line"]);
        let split = &report["time_split"];
        assert_quarters(&split["own"], 1.0);
        assert_quarters(&split["libraries"], 2.0);
        assert_quarters(&split["kernel"], 1.0);
        for (callee, line, in_kernel) in
            [("foreign", 14, 0.0), ("memset", 10, 0.0), ("read", 11, 1.0)]
        {
            let find = |list: &Value, field: &str, value: Value| {
                let found = list.as_array().unwrap().iter().find(|it| it[field] == value);
                found.unwrap_or_else(|| panic!("no {callee} in {list}")).clone()
            };
            let call = find(&split["calls"], "callee", callee.into());
            assert_eq!(call["line"], line);
            assert_quarters(&call["share"], 1.0);
            assert_quarters(&call["kernel"], in_kernel);
            assert_quarters(&find(&report["rows"], "line", line.into())["share"], 1.0);
        }
    }
    sandbox.pathprof().args(["merge", "llvmprof.out", "-o", "merged.out"]).succeeds();
    assert_eq!(json(&sandbox, &["merged.out"])["time_split"], json(&sandbox, &[])["time_split"]);
    assert_shows(&text(&sandbox, &[]), "in foreign (time.c:14)");
    assert_shows(&text(&sandbox, &["--format", "html"]), "class=outside");
}

#[test]
fn the_guide_finds_a_slow_loop_and_confirms_the_change() {
    let sandbox = Sandbox::new();
    let sources = pathprof_workloads::debian_tarball("figlet").unwrap();
    sandbox.command("tar").args(["--strip-components=1", "-xf"]).arg(sources).succeeds();
    let guide = include_str!("../../../docs/guides/speeding-up.md");
    let blocks = guide.split("```sh\n").skip(1).filter_map(|block| block.split("```").next());
    let shown: Vec<_> = blocks.map(|commands| sandbox.shell(commands).succeeds().stdout).collect();
    assert_shows(&shown[0], "printf putstring figlet.c:1577");
    assert_shows(&shown[1], "getletter figlet.c:1322");
    assert_shows(&shown[3], "addchar");
    let steps = |file: &str| {
        let report = json(&sandbox, &[file, "--by", "loop", "--function", "getletter"]);
        report["rows"][0]["iterations"].as_u64().unwrap()
    };
    assert!(steps("after.out") * 100 < steps("before.out"));
}
