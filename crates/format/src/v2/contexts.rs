//! Calling contexts in the sealed part, each after its parent.

use std::collections::BTreeMap;

use pathprof_profile::context::{CallSite, ContextTree};
use pathprof_profile::counts::{BuildId, FunctionId, Profile};

use super::Decoded;
use super::columns::{OUT_OF_RANGE, Reader, Writer};
use super::tallies::{self, BUILD, CALLEE, COUNT, PARENT, PATH, RUNS, SITE};

pub fn write(out: &mut Writer, profile: &Profile) {
    // This puts them in one order, however they were added.
    let mut tree = ContextTree::default();
    tree.add(&profile.contexts, Some);
    let places: BTreeMap<BuildId, usize> = profile.builds.keys().copied().zip(0..).collect();
    let write_call = |out: &mut Writer, site: Option<CallSite>, (build, function): FunctionId| {
        out.number(SITE, site.map_or(0, |site| site.block + 1));
        site.inspect(|site| out.number(SITE, site.call));
        out.length(BUILD, places[&build]);
        out.number(CALLEE, function);
    };
    out.length(COUNT, tree.len());
    for (id, context) in tree.iter().enumerate() {
        let back = context.parent.map_or(0, |parent| id - parent);
        out.length(PARENT, 2 * back + usize::from(context.is_truncated));
        write_call(out, context.site, context.function);
        out.length(COUNT, context.paths.len());
        for (&path, tally) in &context.paths {
            out.number(PATH, path);
            tallies::write(out, tally);
        }
        out.length(COUNT, context.recursive_calls.len());
        for (&(site, callee), &calls) in &context.recursive_calls {
            write_call(out, site, callee);
            out.number(RUNS, calls);
        }
    }
}

/// `profile` already has its builds, with all their counts.
pub fn read(from: &mut Reader, profile: &mut Profile) -> Decoded<()> {
    let Profile { builds, contexts: tree, .. } = profile;
    let places: Vec<BuildId> = builds.keys().copied().collect();
    let read_call = |from: &mut Reader, caller: Option<FunctionId>| {
        let mut site = None;
        if let Some(block) = from.number::<u32>(SITE)?.checked_sub(1) {
            let (call, (build, function)) = (from.number(SITE)?, caller.ok_or(OUT_OF_RANGE)?);
            let map =
                builds[&build].map.open_function(function).map_err(|_| "a path map is invalid")?;
            let calls = map.blocks.get(block as usize).map_or(0, |block| block.calls.len() as u32);
            site = Some((call < calls).then_some(CallSite { block, call }).ok_or(OUT_OF_RANGE)?);
        }
        let (build, function) = (from.choice(BUILD, &places)?, from.number::<u32>(CALLEE)?);
        let exists = (function as usize) < builds[&build].map.functions.len();
        exists.then_some((site, (build, function))).ok_or(OUT_OF_RANGE)
    };
    // What each path has left for the contexts still to come.
    let mut left = BTreeMap::new();
    from.list(COUNT, |from| {
        let (code, next) = (from.number::<usize>(PARENT)?, tree.len());
        let parent =
            (code >= 2).then(|| next.checked_sub(code / 2).ok_or(OUT_OF_RANGE)).transpose()?;
        let (site, function) = read_call(from, parent.map(|parent| tree[parent].function))?;
        let (id, context) = tree.child(parent, site, function);
        if id != next {
            return Err("it has a calling context twice");
        }
        context.is_truncated = code % 2 == 1;
        for (path, tally) in from.list(COUNT, |it| Ok((it.number(PATH)?, tallies::read(it)?)))? {
            let whole = builds[&function.0].tallies.get(&(function.1, path));
            let whole = whole.ok_or("a calling context counts a path that never ran")?;
            let left: &mut u64 = left.entry((function, path)).or_insert(whole.count);
            if whole.count != u64::MAX {
                *left =
                    left.checked_sub(tally.count).ok_or("its calling contexts count too much")?;
            }
            context.paths.insert(path, tally);
        }
        for ((site, callee), calls) in
            from.list(COUNT, |it| Ok((read_call(it, Some(function))?, it.number(RUNS)?)))?
        {
            if tree.chain(id).all(|ancestor| ancestor.function != callee) {
                return Err("a recursive call leads to no caller");
            }
            tree.get_mut(id).recursive_calls.insert((site, callee), calls);
        }
        Ok(())
    })
    .map(drop)
}
