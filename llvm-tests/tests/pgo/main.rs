//! `export --format llvm-sample`, judged by what clang and llvm-profdata make of it.

mod direct;
mod weights;

use llvm_tests::{Output, Run, Sandbox};

const FLAGS: [&str; 3] =
    ["-gline-tables-only", "-fdebug-info-for-profiling", "-funique-internal-linkage-names"];
/// Without this, clang takes it that nothing throws.
const NO_INFERENCE: &str = "-fno-sample-profile-use-profi";
const PROBES: &str = "-fpseudo-probe-for-profiling";

const MAIN: &str = include_str!("sources/main.c");
const OTHER: &str = include_str!("sources/other.c");
const STEP: &str = include_str!("sources/step.h");

fn with_sources() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, text) in [("main.c", MAIN), ("other.c", OTHER), ("step.h", STEP)] {
        sandbox.write(name, text);
    }
    sandbox
}

/// Profiles the program in `sources/`.
fn trained(flags: &[&str], options: &str) -> Sandbox {
    let sandbox = with_sources();
    let program = sandbox.build("main.c", &[&["other.c", "-O2"], flags].concat(), options);
    sandbox.command(program).succeeds();
    sandbox
}

/// Profiles a program of one file.
fn trained_on(name: &str, text: &str, flags: &[&str], options: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(name, text);
    sandbox
        .command(sandbox.build(name, &[&["-O2"], &FLAGS[..], flags].concat(), options))
        .succeeds();
    sandbox
}

fn try_export(sandbox: &Sandbox) -> Output {
    let arguments = ["export", "--format", "llvm-sample", "-o", "samples.prof"];
    sandbox.pathprof().args(arguments).finish().unwrap()
}

/// Exports without a warning, and returns the profile as llvm-profdata rewrites it.
fn export(sandbox: &Sandbox) -> String {
    let exported = try_export(sandbox);
    assert!(exported.status.success() && !exported.stderr.contains("warning"), "{exported:?}");
    let arguments = ["merge", "--sample", "--text", "samples.prof", "-o", "-"];
    let rewritten = sandbox.command("llvm-profdata").args(arguments).succeeds();
    assert_eq!(rewritten.stderr, "");
    rewritten.stdout
}

/// Compares clang's weights with the comments in `sources/`.
#[track_caller]
fn assert_true_probabilities(sandbox: &Sandbox, flags: &[&str]) {
    let main = [("same_name", MAIN), ("conditions", MAIN), ("choose", MAIN), ("main", MAIN)];
    let main = [&main[..], &[("step", STEP)]].concat();
    let mut compared = 0;
    for (file, functions) in [("main.c", &main[..]), ("other.c", &[("same_name", OTHER), main[4]])]
    {
        let found = weights::read_back(sandbox, file, flags);
        for &(function, source) in functions {
            for (line, expected) in commented_percentages(source, function) {
                let actual = found.get(&(function.to_owned(), line)).map_or(&[][..], Vec::as_slice);
                let is_close = |(actual, expected): (&f64, &f64)| (actual - expected).abs() <= 1.0;
                assert!(
                    actual.len() == expected.len() && actual.iter().zip(&expected).all(is_close),
                    "{file}: line {line} of {function} has {actual:?}, and not {expected:?}"
                );
                compared += expected.len();
            }
        }
    }
    assert_eq!(compared, 23);
}

fn commented_percentages(source: &str, function: &str) -> Vec<(u32, Vec<f64>)> {
    let lines = (1..).zip(source.lines());
    let body = lines.skip_while(|(_, text)| !text.contains(&format!(" {function}(")));
    let comments = body
        .take_while(|(_, text)| *text != "}")
        .filter_map(|(line, text)| Some((line, text.split_once("// ")?.1)));
    comments
        .map(|(line, text)| (line, text.split(' ').map(|n| n.parse().unwrap()).collect()))
        .collect()
}

#[test]
fn clang_reads_back_each_true_probability() {
    let sandbox = trained(&FLAGS, "at=source");
    let profile = export(&sandbox);
    assert_true_probabilities(&sandbox, &FLAGS);
    assert_true_probabilities(&sandbox, &[&FLAGS[..], &[NO_INFERENCE]].concat());

    let other = profile.lines().skip_while(|line| !line.starts_with("other:"));
    let other: Vec<_> = other.take(3).collect();
    assert!(other[0].ends_with(":1000000"), "{other:?}");
    assert!(other[1].starts_with(" 1: 1000000 _ZL9same_namei.__uniq."), "{other:?}");
}

#[test]
fn counts_above_32_bits_keep_their_proportions() {
    let sandbox = trained(&FLAGS, "at=source");
    for _ in 0..17 {
        sandbox
            .shell("cp llvmprof.out copy; pathprof merge copy llvmprof.out -o llvmprof.out")
            .succeeds();
    }
    assert_eq!(sandbox.decode(&[]).function("other").total(), 1_000_000 << 17);
    export(&sandbox);
    assert_true_probabilities(&sandbox, &FLAGS);
}

const INLINED: &str = "\
volatile int sink;
static void leaf(int rare) {
  if (rare)
    sink++;
}
static void middle(int i) {
  leaf(i % 10 == 0);
}
int main(void) {
#pragma clang loop unroll(disable)
  for (int i = 0; i < 1000; i++) {
    middle(i);
    leaf(i % 4 == 0);
    if (sink < 0)
      sink = 0;
  }
}
";

/// The record lines of `profile`, each after the sites and names of the frames that it is in.
fn stacks(profile: &str) -> Vec<String> {
    let mut frames: Vec<&str> = Vec::new();
    let mut stacks = Vec::new();
    for line in profile.lines() {
        let text = line.trim_start();
        frames.truncate(line.len() - text.len());
        if text.split(' ').nth(1).is_some_and(|count| count.parse::<u64>().is_ok()) {
            stacks.push(format!("{} > {text}", frames.join(" > ")));
        } else {
            frames.push(text.split_once(".__uniq").or(text.split_once(':')).unwrap().0);
        }
    }
    stacks
}

#[track_caller]
fn assert_holds(profile: &str, expected: &[&str]) {
    let stacks = stacks(profile);
    for stack in expected {
        assert!(stacks.iter().any(|found| found == stack), "no `{stack}` in {stacks:#?}");
    }
}

#[test]
fn inlined_copies_keep_their_own_counts() {
    let sandbox = trained_on("inlined.c", INLINED, &[], "");
    let expected = [
        "main > 3: _ZL6middlei > 1: _ZL4leafi > 2: 100",
        "main > 4: _ZL4leafi > 2: 250",
        "main > 5: 1000",
        "main > 6: 0",
    ];
    assert_holds(&export(&sandbox), &expected);
    let found = weights::read_back(&sandbox, "inlined.c", &FLAGS);
    let shares: Vec<_> = found[&("main".to_owned(), 3)].iter().map(|share| share.round()).collect();
    assert_eq!(shares, [10.0, 25.0]);
}

#[test]
fn vectorised_and_copied_code_counts_as_its_source_ran() {
    let source = "\
int numbers[1003];
volatile int size = 1003;
int main(void) {
  int count = size;
  for (int i = 0; i < count; i++)
    numbers[i] += 3;
}
";
    let sandbox = trained_on("vector.c", source, &[], "");
    let decoded = sandbox.decode(&[]);
    assert!(decoded.function("main").total() < 500, "the loop was not vectorised");
    let profile = export(&sandbox);
    let stacks = stacks(&profile);
    let body = stacks.iter().find_map(|stack| stack.strip_prefix("main > 3: ")).unwrap();
    // The last turn of the vector loop and the first of its remainder lie on one path.
    assert!((1002..=1003).contains(&body.parse::<u32>().unwrap()), "{profile}");
}

#[test]
fn a_build_with_probes_gives_a_profile_keyed_by_them() {
    let source = "\
volatile int sink;
__attribute__((noinline)) void pick(int i) {
  if (i % 10 < 3) sink++;
  if (i % 10 < 8) sink--;
}
int main(void) {
  for (int i = 0; i < 1000; i++) pick(i);
}
";
    let sandbox = trained_on("probes.c", source, &[PROBES], "");
    assert!(export(&sandbox).contains("!CFGChecksum: "));
    let found = weights::read_back(&sandbox, "probes.c", &[&FLAGS[..], &[PROBES]].concat());
    assert_eq!(found[&("pick".to_owned(), 3)], [30.0]);
    assert_eq!(found[&("pick".to_owned(), 4)], [80.0]);
}

#[test]
fn cxx_with_exceptions_is_accepted_from_either_point() {
    let source = "\
volatile int sink;
namespace {
struct Guard { ~Guard() { sink++; } };
template <int N> void check(int i) { Guard guard; if (i % N == 0) throw i; }
}
int main() {
  for (int i = 0; i < 1000; i++)
    try { check<10>(i); } catch (int) { sink--; }
}
";
    for options in ["at=source", "at=optimized"] {
        let sandbox = trained_on("throws.cpp", source, &[], options);
        export(&sandbox);
        let found =
            weights::read_back(&sandbox, "throws.cpp", &[&FLAGS[..], &[NO_INFERENCE]].concat());
        let mut check = found.iter().filter(|((_, line), _)| *line == 4);
        assert_eq!(check.next().unwrap().1[0].round(), 10.0, "{options}");
    }
}

#[test]
fn each_missing_flag_is_named() {
    for options in ["at=source", "at=optimized"] {
        for missing in &FLAGS[1..] {
            let flags: Vec<_> = FLAGS.into_iter().filter(|flag| flag != missing).collect();
            let Output { status, stderr, .. } = try_export(&trained(&flags, options));
            let named: Vec<_> = FLAGS.iter().filter(|flag| stderr.contains(**flag)).collect();
            assert!(status.success() && named == [missing], "{stderr}");
            assert!(stderr.contains("main.c and 1 more were compiled without"), "{stderr}");
        }
    }
}

#[test]
fn a_profile_with_no_lines_is_refused() {
    let sandbox = trained(&[], "at=source");
    let Output { status, stderr, .. } = try_export(&sandbox);
    assert!(status.code() == Some(1) && stderr.contains(&FLAGS.join(" ")), "{stderr}");
    assert!(!sandbox.path("samples.prof").exists());
}

#[test]
fn the_documented_cycle_gives_a_program_with_the_profile_in_it() {
    let page = include_str!("../../../docs/reference/llvm-sample.md");
    let commands = page.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0;
    let sandbox = with_sources();
    assert!(!sandbox.shell(commands).succeeds().stderr.contains("warning"));
    sandbox.command(sandbox.path("prog")).succeeds();
    assert_true_probabilities(&sandbox, &FLAGS);
}

#[test]
fn moving_a_function_keeps_its_profile_and_editing_it_does_not() {
    let sandbox = trained(&FLAGS, "at=source");
    export(&sandbox);
    let share = |edited: String, line: u32| {
        sandbox.write("other.c", edited);
        let found = weights::read_back(&sandbox, "other.c", &FLAGS);
        found.get(&("same_name".to_owned(), line)).map(|shares| shares[0].round())
    };
    assert_eq!(share(format!("\n\n{OTHER}"), 6), Some(20.0));
    assert_ne!(share(OTHER.replacen("{\n", "{\n\n", 1), 5), Some(20.0));
}
