//! `causal report` on experiments whose answers are known.

use llvm_tests::{Run, Sandbox};

use crate::causal::report;

/// Five experiments, with up to 1% of noise, in which a visit took `cost` and `selected` of 100
/// samples were in the path.
fn experiments(label: &str, speedup: &str, cost: u64, selected: u64) -> String {
    let experiment = |noise: u64| {
        format!(
            "experiment\tselected={label}\tspeedup={speedup}\tduration={}\tselected-samples={selected}\tsamples=100\n\
             throughput-point\tname=<frames>\tdelta=10\n",
            cost * noise
        )
    };
    [990, 995, 1000, 1005, 1010].map(experiment).concat()
}

fn sandbox_with(experiments: &[String], totals: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("profile.coz", format!("startup\ttime=1\n{}{totals}", experiments.concat()));
    sandbox
}

fn three_paths() -> Sandbox {
    let experiments = [
        experiments("hot#1", "0.00", 100, 60),
        experiments("hot#1", "0.50", 100, 60),
        experiments("key#2", "0.00", 100, 30),
        experiments("key#2", "0.50", 75, 30),
        experiments("key#2", "1.00", 70, 30),
        experiments("</script>\x1b[2J#3", "0.50", 10, 10),
    ];
    let totals = "runtime\ttime=9\tthreads=2\tperiod=1\tsamples=1000\n\
        samples\tlocation=hot#1\tcount=600\nsamples\tlocation=key#2\tcount=300\n";
    sandbox_with(&experiments, totals)
}

#[test]
fn paths_are_ranked_by_gain_and_the_hottest_can_be_worth_nothing() {
    let text =
        three_paths().pathprof().args(["causal", "report"]).env("COLUMNS", "100").succeeds().stdout;
    let squeezed = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let ranking = "key#2 30.0% 25.0% ± 1.0 worth speeding up hot#1 60.0% 0.0% ± 1.4 worth nothing \
        </script>\\x1b[2J#3 0% unknown too little data";
    assert!(squeezed.contains(ranking), "{text}");
    assert!(
        squeezed.contains("It has the most samples, but speeding it up is worth nothing"),
        "{text}"
    );
}

#[test]
fn the_page_has_a_curve_for_each_path_with_a_baseline_and_names_stay_text() {
    let page =
        three_paths().pathprof().args(["causal", "report", "--format=html"]).succeeds().stdout;
    assert_eq!(page.matches("<svg class=curve").count(), 2);
    assert!(page.contains("50% faster: 25.0% ± 1.0") && page.contains("&lt;/script&gt;\\x1b[2J#3"));
    assert!(!page.contains("<frames>") && !page.contains('\x1b'));
}

#[test]
fn a_path_that_runs_in_half_of_the_program_gains_half_as_much() {
    let experiments = [experiments("f#1", "0.00", 100, 80), experiments("f#1", "0.50", 60, 80)];
    let totals = "runtime\ttime=9\tthreads=2\tsamples=1000\nsamples\tlocation=f#1\tcount=400\n";
    let report = report(&sandbox_with(&experiments, totals));
    let gain = report["points"][0]["paths"][0]["headline"]["gain"].as_f64().unwrap();
    assert!((gain - 0.2).abs() < 1e-9, "{gain}");
}

#[test]
fn one_thread_needs_no_experiments() {
    let totals = "runtime\ttime=1000000\tthreads=1\tperiod=100\tsamples=6000\nsamples\tlocation=f#1\tcount=4000\n";
    let report = report(&sandbox_with(&[], totals));
    let whole = &report["points"][0]["paths"][0]["predictions"][3];
    assert!((report["waiting"].as_f64().unwrap() - 0.4).abs() < 1e-9);
    assert!(whole["speedup"] == 100 && (whole["gain"].as_f64().unwrap() - 0.4).abs() < 1e-9);
}

#[test]
fn a_bad_file_is_named_with_the_cause() {
    let sandbox = sandbox_with(&[], "experiment\tselected=f#1\n");
    sandbox.write("empty.coz", "");
    for (file, cause) in [
        ("profile.coz", "line 2: it has no field"),
        ("empty.coz", "empty"),
        ("gone.coz", "No such file"),
    ] {
        let stderr = sandbox.pathprof().args(["causal", "report", file]).exits_with(1).stderr;
        assert!(stderr.contains(file) && stderr.contains(cause), "{stderr}");
    }
}
