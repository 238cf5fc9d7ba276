//! `for=pgo` and `use`, judged by the IR that the optimiser is given and what it makes of it.

use llvm_tests::{Output, Run, Sandbox, artefacts};

/// `pick` goes one way for `left` and the other for `right`. 900 of 1,000 calls through `handler`
/// go to `common`.
const PROGRAM: &str = r#"
#include <stdio.h>
volatile int sink;
#define WORK(n) sink += n; sink ^= n; sink *= n; sink -= n; sink |= n; sink += 2 * n; sink &= ~n
#define KEPT __attribute__((noinline))
static void pick(int side) { if (side) { WORK(3); WORK(5); } else { WORK(7); WORK(9); } }
KEPT void left(int side) { pick(side); }
KEPT void right(int side) { pick(side); }
KEPT void common(void) { sink++; }
KEPT void rare(void) { sink--; }
KEPT void never(void) { puts("never"); }
void (*volatile handler)(void);
KEPT void dispatch(void) { handler(); }
KEPT void biased(int turn) { if (turn % 4) common(); else rare(); /* edit */ }
int main(int count, char **words) {
  for (int turn = 0; turn < 1000; turn++) {
    left(count);
    right(count - 1);
    handler = turn % 10 ? common : rare;
    dispatch();
    biased(turn);
  }
  if (count > 5) never();
  printf("%d\n", sink);
}
"#;

/// Also returns what the program prints.
fn trained(flags: &[&str]) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.write("program.c", PROGRAM);
    let program = sandbox.build("program.c", &[&["-O2"], flags].concat(), "for=pgo");
    let printed = sandbox.command(program).succeeds().stdout;
    (sandbox, printed)
}

fn rebuild(sandbox: &Sandbox, profile: &str, flags: &[&str]) -> Output {
    let mut compiler = sandbox.compiler_for("program.c");
    compiler.env("PATHPROF_OPTIONS", format!("use={profile}"));
    compiler.arg(format!("-fpass-plugin={}", artefacts::plugin().display()));
    compiler.args(["-O2", "program.c"]).args(flags).finish().unwrap()
}

fn optimized_ir(sandbox: &Sandbox, profile: &str) -> Output {
    let output = rebuild(sandbox, profile, &["-S", "-emit-llvm", "-o", "-"]);
    assert!(output.status.success(), "{output:?}");
    output
}

/// A function's text, from its `define` to its end.
fn body<'a>(ir: &'a str, name: &str) -> &'a str {
    let is_it = |text: &&str| text.lines().next().unwrap().contains(&format!("@{name}("));
    ir.split("\ndefine ").skip(1).find(is_it).unwrap().split("\n}").next().unwrap()
}

/// The numbers of each `!prof` in a function: its entry count, then each branch's weights, sorted.
fn counts(ir: &str, name: &str) -> Vec<Vec<u64>> {
    let numbers = |reference: &str| {
        let id = reference.split([' ', ',', '\n']).next().unwrap();
        let node = ir.lines().find(|line| line.starts_with(&format!("{id} = "))).unwrap();
        let fields = node.trim_end_matches('}').split(' ');
        let mut numbers: Vec<_> =
            fields.filter_map(|it| it.trim_end_matches(',').parse().ok()).collect();
        numbers.sort_unstable();
        numbers
    };
    body(ir, name).split("!prof ").skip(1).map(numbers).collect()
}

#[test]
fn the_optimiser_gets_exact_counts_indirect_targets_and_each_contexts_weights() {
    let (sandbox, _) = trained(&[]);
    let Output { stdout: ir, stderr, .. } = optimized_ir(&sandbox, "llvmprof.out");
    assert_eq!(stderr, "");
    assert!(ir.contains("ProfileSummary") && !ir.contains("__pathprof"), "{ir}");
    assert_eq!(counts(&ir, "biased")[..2], [vec![1000], vec![250, 750]]);
    assert_eq!(counts(&ir, "never"), [[0]]);
    assert!(ir.contains("; Function Attrs: cold"), "{ir}");

    assert!(body(&ir, "dispatch").contains("call void @common()"), "{ir}");
    assert_eq!(counts(&ir, "dispatch")[1], [100, 900]);
    // Without contexts, both copies of `pick` would go each way half the time.
    for caller in ["left", "right"] {
        assert_eq!(counts(&ir, caller)[..2], [vec![1000], vec![0, 1000]], "{ir}");
    }
}

#[test]
fn the_rebuilt_program_does_the_same_with_and_without_lto() {
    for flags in [&["-fno-lto"][..], &["-flto=thin", "-fuse-ld=lld"], &["-flto", "-fuse-ld=lld"]] {
        let (sandbox, printed) = trained(flags);
        let built = rebuild(&sandbox, "llvmprof.out", &[flags, &["-o", "fast"]].concat());
        assert!(built.status.success() && built.stderr.is_empty(), "{built:?}");
        assert_eq!(sandbox.command(sandbox.path("fast")).succeeds().stdout, printed);
    }
}

#[test]
fn only_a_function_whose_graph_changed_loses_its_counts() {
    let (sandbox, _) = trained(&["-g"]);
    sandbox.write("program.c", format!("\n\n{}", PROGRAM.replace("turn % 4", "turn\n% 8")));
    let moved = optimized_ir(&sandbox, "llvmprof.out");
    assert_eq!((&*moved.stderr, &counts(&moved.stdout, "biased")[1]), ("", &vec![250, 750]));

    sandbox.write("program.c", PROGRAM.replace("/* edit */", "if (sink) never();"));
    let Output { stdout: ir, stderr, .. } = optimized_ir(&sandbox, "llvmprof.out");
    assert!(
        stderr.contains("matches 8 of 9 functions") && stderr.contains("1 changed"),
        "{stderr}"
    );
    assert!(counts(&ir, "biased").is_empty() && counts(&ir, "common") == [[1650]], "{ir}");
}

#[test]
fn a_profile_that_cannot_help_says_why() {
    let (sandbox, _) = trained(&[]);
    let ordinary = sandbox.build("program.c", &["-O2"], "");
    sandbox.command(ordinary).env("LLVMPROF_OUTPUT", "ordinary.out").succeeds();
    let unused = optimized_ir(&sandbox, "ordinary.out");
    assert!(
        unused.stderr.contains("--pp-for=pgo") && !unused.stdout.contains("!prof"),
        "{unused:?}"
    );

    sandbox.shell("head -c 2000 llvmprof.out > cut.out").succeeds();
    let refused = rebuild(&sandbox, "cut.out", &["-c"]);
    assert!(
        !refused.status.success() && refused.stderr.contains("cut.out: the profile is cut short")
    );

    sandbox.write("program.c", "int other(int n) { return n; }");
    assert!(optimized_ir(&sandbox, "llvmprof.out").stderr.contains("matches 0 of 1 function"));
}

#[test]
fn the_sample_export_gains_the_targets_of_indirect_calls() {
    let (sandbox, _) = trained(&super::FLAGS[..2]);
    let exported =
        sandbox.pathprof().args(["export", "--format", "llvm-sample", "-o", "-"]).succeeds();
    assert!(exported.stdout.contains(" common:900 rare:100\n"), "{exported:?}");
}
