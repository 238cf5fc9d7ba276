//! Reads the branch weights that clang's sample loader gives a source file.

use std::collections::{BTreeMap, HashMap};

use llvm_tests::{Run, Sandbox};

/// By function and line, the percentages of the decisions there, in order: the first target of a
/// branch, or every target of a switch. A decision with no weights gives none.
pub type Percentages = BTreeMap<(String, u32), Vec<f64>>;

pub fn read_back(sandbox: &Sandbox, source: &str, flags: &[&str]) -> Percentages {
    let mut clang = sandbox.compiler_for(source);
    clang.args(["-O2", "-Werror", "-c", source, "-fprofile-sample-use=samples.prof"]).args(flags);
    let ir = clang.args(["-mllvm", "-print-after=sample-profile"]).succeeds().stderr;
    let metadata: HashMap<_, _> = ir.lines().filter_map(|line| line.split_once(" = ")).collect();
    let mut percentages = Percentages::new();
    let mut function = "";
    for line in ir.lines() {
        if line.starts_with("define ") {
            function = plain_name(after(line, "@", &['.', '(']).unwrap());
        }
        let is_switch = line.starts_with("  ], ");
        let attached = |kind| after(line, kind, &[',']).map(|id| metadata[id]);
        if (is_switch || line.starts_with("  br i1 "))
            && let (Some(location), Some(weights)) = (attached("!dbg "), attached("!prof "))
        {
            let weights = weights.trim_end_matches('}').split(", i32 ").skip(1);
            // The IR prints weights as signed.
            let weights: Vec<_> =
                weights.map(|weight| f64::from(weight.parse::<i32>().unwrap() as u32)).collect();
            let total: f64 = weights.iter().sum();
            let shown = if is_switch { &weights[..] } else { &weights[..1] };
            let line = after(location, "line: ", &[',']).unwrap().parse().unwrap();
            let decisions = percentages.entry((function.to_owned(), line)).or_default();
            decisions.extend(shown.iter().map(|weight| 100.0 * weight / total));
        }
    }
    percentages
}

fn after<'a>(text: &'a str, start: &str, ends: &[char]) -> Option<&'a str> {
    text.split_once(start)?.1.split(ends).next()
}

/// A static C function's unique name is mangled, as `_ZL4stepi`.
fn plain_name(symbol: &str) -> &str {
    let Some(mangled) = symbol.strip_prefix("_ZL") else { return symbol };
    let name = mangled.trim_start_matches(|character: char| character.is_ascii_digit());
    &name[..mangled[..mangled.len() - name.len()].parse().unwrap()]
}
