//! The lcov export beside `llvm-cov`, whose counts come from counters of clang's own.

use std::collections::BTreeMap;

use llvm_tests::{Run, Sandbox};

use crate::{assert_has, pathprof};

const PROGRAM: &str = "\
volatile int sink;
static inline __attribute__((always_inline)) int twice(int x) {
  if (x % 4 == 0)
    sink = x;
  return 2 * x;
}
void never(void) {
  if (sink)
    sink = 0;
}
int work(int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) {
    if (i % 3 == 0 || i == 7)
      continue;
    switch (i % 4) {
    case 0:
      sum += twice(i);
      break;
    case 1:
      sum++;
    default:
      sum += i > 10 ? 1 : twice(i);
    }
    while (sum > 20)
      sum -= 7;
  }
  return sum;
}
int main(void) {
  for (int n = 0; n < 30; n += 7)
    sink = work(n);
  return 0;
}
";

/// The comma-separated fields of each record of one kind.
fn records<'a>(lcov: &'a str, kind: &str) -> Vec<Vec<&'a str>> {
    let fields = |line: &'a str| Some(line.strip_prefix(kind)?.split(',').collect());
    lcov.lines().filter_map(fields).collect()
}

fn line_counts(lcov: &str) -> BTreeMap<usize, u64> {
    records(lcov, "DA:").iter().map(|da| (da[0].parse().unwrap(), da[1].parse().unwrap())).collect()
}

/// Each line's branch counts, in no order.
fn branch_counts(lcov: &str) -> BTreeMap<&str, Vec<&str>> {
    let mut lines: BTreeMap<_, Vec<_>> = BTreeMap::new();
    records(lcov, "BRDA:").iter().for_each(|brda| lines.entry(brda[0]).or_default().push(brda[3]));
    lines.values_mut().for_each(|counts| counts.sort_unstable());
    lines
}

#[test]
fn counts_agree_with_llvm_cov_and_genhtml_reads_them() {
    let sandbox = Sandbox::new();
    sandbox.write("work.c", PROGRAM);
    let script = "clang -O0 -fprofile-instr-generate -fcoverage-mapping work.c -o theirs; ./theirs
        llvm-profdata merge default.profraw -o p; llvm-cov export -format=lcov theirs -instr-profile p";
    let theirs = sandbox.shell(script).succeeds().stdout;
    let text: Vec<_> = PROGRAM.lines().map(str::trim).collect();

    for options in ["at=optimized", "at=source"] {
        let program = sandbox.build("work.c", &["-O0", "-g"], options);
        sandbox.command(&program).succeeds();
        let ours = pathprof(&sandbox, "export --format lcov", 0).stdout;
        assert_eq!(records(&ours, "SF:"), records(&theirs, "SF:"));

        let counts = line_counts(&ours);
        for (line, expected) in line_counts(&theirs) {
            // Braces and labels have no code of their own, or only a jump.
            if text[line - 1] != "}" && !text[line - 1].ends_with(':') {
                assert_eq!(counts.get(&line), Some(&expected), "line {line} with {options}");
            }
        }
        let calls = |lcov| {
            let name = |symbol: &str| symbol.trim_start_matches("work.c:").to_owned();
            let calls = records(lcov, "FNDA:").into_iter();
            BTreeMap::from_iter(calls.map(|fnda| (name(fnda[1]), fnda[0].to_owned())))
        };
        assert_eq!(calls(&ours), calls(&theirs));
        let (our_branches, their_branches) = (branch_counts(&ours), branch_counts(&theirs));
        for line in ["3", "8", "13", "14", "23", "25", "31"] {
            assert_eq!(our_branches[line], their_branches[line], "line {line} with {options}");
        }

        sandbox.write("ours.info", ours);
        let genhtml = sandbox.shell("genhtml --branch-coverage ours.info -o html").succeeds();
        assert_eq!(genhtml.stderr, "");
        assert_has(&genhtml.stdout, "(3 of 4 functions)");
    }
}
