//! The commands that read a trace, on the example.

use std::collections::BTreeMap;
use std::path::Path;

use llvm_tests::{Run, Sandbox};
use serde_json::{Value, json};

use crate::{TRACE, expand, json, record};

fn example(order: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/sessions/sessions.c");
    let program = sandbox.build(source, &["-O2", "-g"], "mode=trace;at=source");
    record(&sandbox).arg(program).args([order, "2"]).succeeds();
    sandbox
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

#[test]
fn the_example_shows_what_its_profile_cannot() {
    let (in_order, shuffled) = (example("in-order"), example("shuffled"));
    assert_eq!(in_order.decode(&[TRACE]), shuffled.decode(&[TRACE]));
    let (hot, scattered) = (json(&in_order, &["hot"]), json(&shuffled, &["hot"]));
    let (best, scattered) = (&hot["subpaths"][0], &scattered["subpaths"][0]);
    assert!(best["frequency"].as_u64().unwrap() > 3 * scattered["frequency"].as_u64().unwrap());
    assert_eq!(best["shifted_copies"], 7);
    // Each turn of the loop begins before the call inside it, although its event comes after.
    let steps = items(&best["steps"]).map(|step| {
        let path = &best["paths"][step["path"].as_u64().unwrap() as usize];
        json!([path["symbol"], step["depth"], step["call_line"]])
    });
    let turn = [json!(["serve", 0, null]), json!(["handle", 1, 27])];
    assert_eq!(steps.collect::<Vec<_>>(), [&turn[..]; 4].concat());

    let has_main = |subpath: &Value| items(&subpath["paths"]).any(|path| path["symbol"] == "main");
    let of_main = json(&in_order, &["hot", "--function=main"]);
    assert!(of_main["found"] != 0 && items(&of_main["subpaths"]).all(has_main), "{of_main}");

    let text = in_order.pathprof().args(["wpp", "hot", "--top=1"]).succeeds().stdout;
    in_order.pathprof().args(["wpp", "hot", "--top=1", "-o", "hot.html"]).succeeds();
    let html = fs_err::read_to_string(in_order.path("hot.html")).unwrap();
    assert!(html.contains("<html"), "{html}");
    for drawn in [text, html] {
        let place = |line| drawn.find(line).unwrap_or_else(|| panic!("no {line} in {drawn}"));
        let places = ["handle(messages[i]);", "sessions++;", "bytes += 512;"].map(place);
        assert!(places.is_sorted(), "{drawn}");
    }
}

#[test]
fn hot_subpaths_equal_a_search_of_the_expanded_trace() {
    let sandbox = example("shuffled");
    let profile = sandbox.decode(&[TRACE]);
    let mut paths = expand(&sandbox, &[]);
    paths.retain(|event| event.kind == "path");
    let mut seen = BTreeMap::new();
    for window in (3..=6).flat_map(|length| paths.windows(length)) {
        let names: Vec<_> =
            window.iter().map(|it| (&*it.symbol, it.id.as_deref().unwrap())).collect();
        let (frequency, ..) = seen.entry(names).or_insert_with(|| {
            let blocks = window.iter().flat_map(|it| {
                let function = profile.function(&it.symbol);
                it.blocks
                    .iter()
                    .flatten()
                    .map(|&block| function.blocks[block as usize].instructions)
            });
            (0, u64::from(blocks.sum::<u32>()), window[0].position)
        });
        *frequency += 1;
    }
    let is_hot = |names: &[(&str, &str)]| seen[names].0 * seen[names].1 >= 40_000;
    let mut expected = seen.clone();
    expected.retain(|names, _| is_hot(names) && !(3..names.len()).any(|n| is_hot(&names[..n])));
    assert!(expected.keys().any(|names| names.len() > 3) && expected.len() > 5);

    let options = ["--min-length=3", "--max-length=6", "--min-cost=40000", "--shifted-copies"];
    let hot = json(&sandbox, &[&["hot"], &options[..]].concat());
    let found = items(&hot["subpaths"]).map(|subpath| {
        let names = items(&subpath["paths"])
            .map(|it| (it["symbol"].as_str().unwrap(), it["id"].as_str().unwrap()));
        let [frequency, instructions, position] =
            [&subpath["frequency"], &subpath["instructions"], &subpath["first"]["position"]]
                .map(|it| it.as_u64().unwrap());
        (names.collect(), (frequency, instructions, position))
    });
    assert_eq!(found.collect::<BTreeMap<_, _>>(), expected);
}

#[test]
fn expand_starts_anywhere() {
    let sandbox = example("shuffled");
    let all = expand(&sandbox, &[]);
    let stats = json(&sandbox, &["stats"]);
    assert_eq!(stats["events"], all.len());
    assert_eq!(stats["file_bytes"], fs_err::metadata(sandbox.path(TRACE)).unwrap().len());
    assert_eq!(expand(&sandbox, &["--from", "12345", "--count", "7"]), all[12_345..12_352]);
    assert_eq!(expand(&sandbox, &["--from", "-9"]), all[all.len() - 9..]);
    assert_eq!(expand(&sandbox, &["--from", "999999"]), []);
    let fiftieth = all.iter().rev().filter(|event| event.kind == "path").nth(49).unwrap();
    assert_eq!(expand(&sandbox, &["--last", "50"]), all[fiftieth.position as usize..]);
    let script = "pathprof wpp expand | head -n 3; pathprof wpp expand --format raw | wc -c";
    let lines = sandbox.shell(script).succeeds().stdout;
    assert!(
        lines.contains("0  enter main\n") && lines.ends_with(&format!("\n{}\n", 4 * all.len())),
        "{lines}"
    );
    sandbox.pathprof().args(["wpp", "expand", "--thread=1"]).exits_with(1);
}

#[test]
fn other_commands_take_a_trace_as_a_profile() {
    let sandbox = example("in-order");
    sandbox.pathprof().args(["merge", TRACE, TRACE, "-o", "twice"]).succeeds();
    assert_eq!(sandbox.decode(&["twice"]).function("handle").total(), 4 * 4096);
    for command in [&["report"][..], &["export", "--format=folded", "-o", "-"]] {
        assert!(sandbox.pathprof().args(command).arg(TRACE).succeeds().stdout.contains("handle"));
    }
    let stderr = sandbox.pathprof().args(["wpp", "stats", "twice"]).exits_with(1).stderr;
    assert!(stderr.contains("twice: a profile of counts, not a trace"), "{stderr}");
}

#[test]
fn a_trace_holds_only_the_functions_that_ran() {
    let source = "
        volatile int sink;
        static int idle_helper(int n) { return n > sink ? n : sink; }
        void idle(int n) { if (n) sink = idle_helper(n); }
        static int helper(int n) { if (n & 1) sink = 1; return n; }
        __attribute__((noinline)) void busy(int n) { if (helper(n) > 2) sink = 2; }
        int main(void) { for (int i = sink; i < 9; i++) busy(i); }";
    let sandbox = Sandbox::new();
    sandbox.write("some.c", source);
    let report = |file| {
        let arguments = ["report", "--top=0", "--full", "--format=json", file];
        let printed = sandbox.pathprof().args(arguments).succeeds().stdout;
        serde_json::from_str::<Value>(&printed).unwrap()["paths"].take()
    };
    sandbox.command(sandbox.build("some.c", &["-O2", "-g"], "")).succeeds();
    let mut counted = report("llvmprof.out");
    record(&sandbox).arg(sandbox.build("some.c", &["-O2", "-g"], "mode=trace")).succeeds();
    let mut traced = report(TRACE);
    // A function's key covers its mode, and only a trace knows the callers.
    for paths in [&mut counted, &mut traced] {
        for path in paths.as_array_mut().unwrap() {
            drop((path["key"].take(), path["callers"].take()));
        }
    }
    assert!(traced.to_string().contains("helper"));
    assert_eq!(traced, counted);
    let symbols = |file| {
        let printed = sandbox.pathprof().args(["decode", "--all", file]).succeeds().stdout;
        ["busy", "idle"].map(|symbol| printed.contains(symbol))
    };
    assert_eq!((symbols("llvmprof.out"), symbols(TRACE)), ([true, true], [true, false]));
}
