//! Each export is given to its real reader.

use llvm_tests::{Run, Sandbox};

use crate::{assert_has, pathprof, run_score, score_sandbox, stored};

/// Count times instructions, from `decode`.
fn cost(sandbox: &Sandbox, file: &str, name: Option<&str>) -> u64 {
    let decoded = sandbox.decode(&[file]);
    let functions = name.map_or(decoded.functions.iter().collect(), |n| decoded.functions_named(n));
    let blocks = functions.iter().flat_map(|function| {
        function.paths.iter().flat_map(|path| {
            let instructions = |&block: &u32| function.blocks[block as usize].instructions;
            path.blocks.iter().map(move |block| path.count * u64::from(instructions(block)))
        })
    });
    blocks.sum()
}

pub fn pprof(sandbox: &Sandbox, options: &str) -> String {
    let output = sandbox.shell(&format!("go tool pprof {options} p.pb.gz")).succeeds();
    assert!(!output.stderr.contains("rror"), "{}", output.stderr);
    output.stdout
}

/// The flat and cumulative values of a frame in `pprof -top`.
#[track_caller]
pub fn top_values(top: &str, frame: &str) -> (u64, u64) {
    let line = top.lines().find(|line| line.ends_with(&format!("  {frame}")));
    let cells: Vec<_> =
        line.unwrap_or_else(|| panic!("no {frame} in {top}")).split_whitespace().collect();
    let number = |cell: &str| cell.trim_end_matches(char::is_alphabetic).parse().unwrap();
    (number(cells[0]), number(cells[3]))
}

pub fn flame_graph(folded: &str) -> String {
    let mut svg = Vec::new();
    let mut options = inferno::flamegraph::Options::default();
    options.min_width = 0.0;
    inferno::flamegraph::from_lines(&mut options, folded.lines(), &mut svg).unwrap();
    String::from_utf8(svg).unwrap()
}

#[test]
fn pprof_reads_functions_paths_and_lines() {
    let sandbox = stored::samples();
    pathprof(&sandbox, "export --format pprof live.out -o p.pb.gz", 0);
    let all = "-top -nodefraction=0 -nodecount=5000";
    let costs = pprof(&sandbox, all);
    assert_has(&costs, "Type: cost");
    assert_eq!(top_values(&costs, "classify(int)").1, cost(&sandbox, "live.out", Some("classify")));
    assert_ne!(top_values(&costs, "twice at sample.cc:8").0, 0);

    let counts = pprof(&sandbox, &format!("{all} -sample_index=count"));
    for path in &sandbox.decode(&["live.out"]).function("classify").paths {
        let frame = format!("classify(int)#{}", path.id);
        assert_eq!(top_values(&counts, &frame), (path.count, path.count));
    }
}

#[test]
fn inferno_draws_folded_stacks_with_the_whole_cost() {
    let sandbox = stored::samples();
    let folded = pathprof(&sandbox, "export --format folded live.out", 0).stdout;
    assert_has(&folded, ";sample.cc:16;twice at sample.cc:8 ");
    let total = cost(&sandbox, "live.out", None);
    assert_has(&flame_graph(&folded), &format!("total_samples=\"{total}\""));

    let by_count = pathprof(&sandbox, "export --format folded --weight count live.out", 0).stdout;
    assert_has(&flame_graph(&by_count), "<title>classify(int) (200 samples");
    assert_has(
        &pathprof(&sandbox, "export --format folded --weight time live.out", 1).stderr,
        "no samples",
    );
    pathprof(&sandbox, "export --format dot --weight count live.out", 2);
}

#[test]
fn both_kinds_of_stack_carry_every_sample() {
    let sandbox = stored::samples();
    let time = &crate::json(&sandbox, "decode sampled.out")["sampling"]["time"];
    let samples = time["on_paths"].as_u64().unwrap() + time["no_path"].as_u64().unwrap();
    let folded = pathprof(&sandbox, "export --format folded --weight time sampled.out", 0).stdout;
    assert_has(&flame_graph(&folded), &format!("total_samples=\"{samples}\""));

    pathprof(&sandbox, "export --format pprof --weight time sampled.out -o p.pb.gz", 0);
    let nanoseconds = samples as f64 * time["period"].as_f64().unwrap();
    assert_has(&pprof(&sandbox, "-top -unit=ns"), &format!("of {nanoseconds}ns total"));
    let traces = pprof(&sandbox, "-traces");
    assert!(traces.contains("time share") && traces.contains("time per run"), "{traces}");
}

#[test]
fn graphviz_reads_the_graph_with_its_counts_and_hottest_path() {
    let sandbox = score_sandbox();
    run_score(&sandbox, "llvmprof.out", "1 3 5 2");
    let script = r#"pathprof export --format dot --function score -o g.dot; dot -Tsvg g.dot > g.svg
        gvpr 'E { printf("%s>%s%s %s\n", tail.name, head.name, label, penwidth) }' g.dot"#;
    let edges = sandbox.shell(script).succeeds().stdout.replace("f0b", "");
    let edges: Vec<_> = edges.lines().map(str::trim_end).collect();
    let expected = [
        "0>1 T 0",
        "0>2 F 4 2.5",
        "1>6 0",
        "2>3 T 3 2.5",
        "2>4 F 1",
        "3>5 3 2.5",
        "4>5 1",
        "5>6 4 2.5",
    ];
    assert_eq!(edges, expected);
}

#[test]
fn names_stay_text_in_every_output() {
    let sandbox = Sandbox::new();
    let source = r#"
        void odd(void) __asm__("a;b \"q\" \\N &lt; </script>\033[2J\nend_of_record");
        #line 1 "x\033[31m\n</script>.c"
        void odd(void) {}
        int main(int argc, char **argv) { if (argc > 1) odd(); }"#;
    sandbox.write("odd.c", source);
    let program = sandbox.build("odd.c", &["-O0", "-g"], "");
    sandbox.command(&program).env("LLVMPROF_OUTPUT", "old").succeeds();
    sandbox.command(&program).arg("odd").succeeds();

    let output = |command| pathprof(&sandbox, command, 0).stdout;
    let [folded, lcov, dot] =
        ["export --format folded", "export --format lcov", "export --format dot"].map(output);
    let [html, diff, decode] =
        ["diff old llvmprof.out --format html", "diff old llvmprof.out", "decode"].map(output);
    for text in [&folded, &lcov, &dot, &html, &diff, &decode] {
        assert!(!text.contains('\x1b') && text.contains(r"\x1b"), "{text}");
    }
    assert_has(&html, "script&gt;.c");
    assert_eq!(html.matches("</script>").count(), html.matches("<script").count());
    assert_eq!(lcov.matches("\nend_of_record").count(), lcov.matches("SF:").count());
    assert!(folded.lines().all(|line| line.matches(';').count() <= 2), "{folded}");
    sandbox.write("g.dot", dot);
    let svg = sandbox.shell("dot -Tsvg g.dot").succeeds().stdout;
    assert_has(&svg, r"a;b &quot;q&quot; \N &amp;lt; &lt;/script&gt;\x1b[2J");
}
