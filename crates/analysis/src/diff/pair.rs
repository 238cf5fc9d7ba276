//! Pairs the functions of two profiles, and then their paths.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;

use super::signature::{self, Signature};
use super::{Both, Copies, Match, MatchedBy, Mismatch};
use crate::source;
use pathprof_profile::program::{Function, Program};

/// Groups functions by name, and by as little of their file's path as tells namesakes apart, so
/// that the two builds may have been made in different folders.
pub(super) fn namesakes<'a>(programs: Both<&'a Program>) -> Vec<Copies<'a>> {
    let all = programs.map(|program| program.functions.iter().collect());
    let mut groups = Vec::new();
    for named in group_by(all, |function| &function.name) {
        let files = named.each_ref().map(|side| side.iter().map(|f| file_of(f)).collect());
        let parts = telling_parts(&files);
        groups.extend(group_by(named, |function| ending(&file_of(function), parts)));
    }
    groups.retain(|copies| copies.iter().flatten().any(|function| !function.paths.is_empty()));
    groups
}

fn group_by<'a, K: Ord>(functions: Copies<'a>, key: impl Fn(&'a Function) -> K) -> Vec<Copies<'a>> {
    let mut groups: BTreeMap<K, Copies> = BTreeMap::new();
    for (side, functions) in functions.into_iter().enumerate() {
        for function in functions {
            groups.entry(key(function)).or_default()[side].push(function);
        }
    }
    groups.into_values().collect()
}

fn file_of(function: &Function) -> PathBuf {
    let module = &*function.module;
    match function.map().scope {
        Some(scope) => source::built_path(&module[module[scope].file]),
        None => source::built_path(&pathprof_profile::map::SourceFile {
            directory: module.directory.clone(),
            name: module.name.clone(),
            checksum: None,
        }),
    }
}

fn ending(path: &std::path::Path, parts: usize) -> Vec<OsString> {
    path.iter().rev().take(parts).map(OsString::from).collect()
}

/// How many of their last parts it takes to tell each profile's files apart.
fn telling_parts(files: &Both<BTreeSet<PathBuf>>) -> usize {
    let tells = |parts: usize, files: &BTreeSet<PathBuf>| {
        files.iter().map(|file| ending(file, parts)).collect::<BTreeSet<_>>().len() == files.len()
    };
    (0..).find(|&parts| files.iter().all(|side| tells(parts, side))).expect("whole paths differ")
}

pub(super) fn paths<'a>(copies: &Copies<'a>) -> Vec<Match<'a>> {
    let keys = copies.each_ref().map(|side| side.iter().map(|f| f.map().key).collect());
    let [old_keys, new_keys]: &Both<BTreeSet<_>> = &keys;
    let has_lines = copies.iter().flatten().all(|function| function.map().scope.is_some());
    if copies.iter().any(Vec::is_empty) {
        by_number(copies, |_| Err(Mismatch::NoSuchFunction))
    } else if old_keys == new_keys || !has_lines {
        by_number(copies, |key| match old_keys.contains(key) && new_keys.contains(key) {
            true => Ok(MatchedBy::Number),
            false => Err(Mismatch::NoDebugInfo),
        })
    } else {
        by_decisions(copies)
    }
}

fn by_number<'a>(
    copies: &Copies<'a>,
    matching: impl Fn(&u64) -> Result<MatchedBy, Mismatch>,
) -> Vec<Match<'a>> {
    let mut matches = BTreeMap::new();
    for (side, functions) in copies.iter().enumerate() {
        for &function in functions {
            for &path in function.paths.keys() {
                let key = function.map().key;
                let new = || Match { matching: matching(&key), paths: Default::default() };
                matches.entry((key, path)).or_insert_with(new).paths[side].push((function, path));
            }
        }
    }
    matches.into_values().collect()
}

fn by_decisions<'a>(copies: &Copies<'a>) -> Vec<Match<'a>> {
    let graphs = signature::graphs(copies);
    let mut routes: BTreeMap<Signature, Both<Vec<_>>> = BTreeMap::new();
    for side in 0..2 {
        for (&function, graph) in copies[side].iter().zip(&graphs[side]) {
            for (number, path, _) in function.decoded_paths() {
                routes.entry(graph.signature(&path)).or_default()[side].push((function, number));
            }
        }
    }
    let to_match = |(signature, paths): (Signature, Both<Vec<_>>)| {
        let exists = |side: usize| {
            !paths[side].is_empty() || graphs[side].iter().any(|graph| graph.has(&signature))
        };
        let matching = match exists(0) && exists(1) {
            true => Ok(MatchedBy::Decisions),
            false => Err(Mismatch::NoSuchRoute),
        };
        Match { matching, paths }
    };
    routes.into_iter().map(to_match).collect()
}
