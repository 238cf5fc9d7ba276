//! The directives that say what a profile holds.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use llvm_tests::Decoded;
use llvm_tests::decoded::{End, Function, Path, Start};
use serde::de::DeserializeOwned;

pub const KEYWORDS: [&str; 8] =
    ["COUNTS", "TOTAL", "CALLS", "STARTS", "ENDS", "STACKS", "SKIPPED", "INCOMPLETE"];

pub fn check(keyword: &str, text: &str, profile: &Decoded) -> Result<()> {
    let (actual, expected) = match keyword {
        "SKIPPED" => (listed(profile.skipped.iter().map(|it| it.symbol.clone())), text),
        "INCOMPLETE" => (listed(profile.incomplete.iter().map(|it| it.reason.clone())), text),
        _ => {
            let (subject, expected) = text.rsplit_once(" = ").context("expected NAME = VALUE")?;
            (measure(keyword, subject.trim(), profile)?, expected.trim())
        }
    };
    ensure!(actual == expected, "`{text}` does not hold: the profile has `{actual}`");
    Ok(())
}

/// One value for each function of that name, in the order of their text, with `; ` between.
fn measure(keyword: &str, subject: &str, profile: &Decoded) -> Result<String> {
    let (name, kind) = match keyword {
        "STARTS" | "ENDS" => subject.rsplit_once(' ').context("expected NAME KIND = COUNT")?,
        _ => (subject, ""),
    };
    let values = profile.functions_named(name).into_iter().map(|function| {
        Ok(match keyword {
            "COUNTS" => function.counts().iter().map(u64::to_string).collect::<Vec<_>>().join(" "),
            "TOTAL" => function.total().to_string(),
            "CALLS" => function.calls().to_string(),
            "STACKS" => calls_by_stack(function),
            "STARTS" => count_where::<Start>(function, kind, |path| path.start)?,
            _ => count_where::<End>(function, kind, |path| path.end)?,
        })
    });
    Ok(listed(values.collect::<Result<Vec<_>>>()?))
}

/// Such as `:1 main/parse:20`, for one call with no callers and twenty from `parse`.
fn calls_by_stack(function: &Function) -> String {
    let mut calls = BTreeMap::<String, u64>::new();
    let entered = function.paths.iter().filter(|path| path.start == Start::Entry);
    for context in entered.flat_map(|path| &path.contexts) {
        *calls.entry(context.stack.join("/")).or_default() += context.count;
    }
    calls.iter().map(|(stack, calls)| format!("{stack}:{calls}")).collect::<Vec<_>>().join(" ")
}

fn count_where<Kind: DeserializeOwned + PartialEq>(
    function: &Function,
    kind: &str,
    kind_of: impl Fn(&Path) -> Kind,
) -> Result<String> {
    let kind: Kind = serde_json::from_value(kind.into())?;
    let paths = function.paths.iter().filter(|path| kind_of(path) == kind);
    Ok(paths.map(|path| path.count).sum::<u64>().to_string())
}

fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    if items.is_empty() { "none".into() } else { items.join("; ") }
}
