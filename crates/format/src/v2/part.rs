//! One part of a module's maps: the tables that its functions use, then the functions.

use std::collections::HashMap;
use std::ops::Range;

use pathprof_profile::index::ModuleIndex;
use pathprof_profile::map::{
    FileId, FunctionMap, Location, LocationId, ModuleMap, NameId, Scope, ScopeId, SourceFile,
};

use super::blocks::{self, References};
use super::columns::{OUT_OF_RANGE, Reader, Writer, bits, flags};
use super::kinds::*;
use super::{Decoded, numbering};
use crate::limits;

/// `map` numbers its tables in the order of first use, as `extract` does. `first` is the place in
/// the module of its first function, and `symbols` gives the place of every function.
pub fn write(map: &ModuleMap, first: u32, symbols: &HashMap<&[u8], u32>, is_small: bool) -> Writer {
    let mut out = Writer::new(if is_small { 1 } else { COLUMNS });
    // A name that the index holds is not stored again.
    out.length(COUNT, map.names.len());
    let mut last = first;
    for name in &map.names {
        let function = symbols.get(&name[..]);
        out.number(NAME_KIND, function.is_some());
        match function {
            Some(&function) => out.near(SYMBOL, std::mem::replace(&mut last, function), function),
            None => out.text(TEXT, name),
        }
    }
    out.length(COUNT, map.files.len());
    for SourceFile { directory, name, checksum } in &map.files {
        out.text(TEXT, directory);
        out.text(TEXT, name);
        out.text(DIGEST, checksum.as_deref().unwrap_or_default().as_bytes());
    }
    out.length(COUNT, map.scopes.len());
    let mut last = Scope { symbol: NameId(0), file: FileId(0), function_line: 0 };
    for scope in &map.scopes {
        out.near(SCOPE_NAME, last.symbol.0, scope.symbol.0);
        out.number(SCOPE_FILE, scope.file.0);
        out.near(SCOPE_LINE, last.function_line, scope.function_line);
        last = scope.clone();
    }
    write_locations(&mut out, map);

    let mut references = References::default();
    let (mut last_name, mut last_scope) = (0, 0);
    for function in &map.functions {
        out.number(FUNCTION, bits([function.optimized, function.scope.is_some()]));
        out.near(FUNCTION, std::mem::replace(&mut last_name, function.symbol.0), function.symbol.0);
        if let Some(ScopeId(scope)) = function.scope {
            out.near(FUNCTION, std::mem::replace(&mut last_scope, scope), scope);
        }
        blocks::write(&mut out, &function.blocks, &mut references);
        numbering::write(&mut out, &function.numbering, &function.blocks);
    }
    out
}

pub fn read(from: &mut Reader, index: &ModuleIndex, functions: Range<u32>) -> Decoded<ModuleMap> {
    let (mut last, mut copied) = (functions.start, 0);
    let names = from.list(COUNT, |from| {
        if !from.choice(NAME_KIND, &[false, true])? {
            return from.text(TEXT);
        }
        last = from.near(SYMBOL, last)?;
        let symbol = &index.functions.get(last as usize).ok_or(OUT_OF_RANGE)?.symbol;
        copied += symbol.len() as u64;
        (copied <= limits::MAP_BYTES).then(|| symbol.to_vec()).ok_or("its names are too long")
    })?;
    let files = from.list(COUNT, |from| {
        let (directory, name, digest) = (from.text(TEXT)?, from.text(TEXT)?, from.string(DIGEST)?);
        Ok(SourceFile { directory, name, checksum: Some(digest).filter(|it| !it.is_empty()) })
    })?;
    let (mut symbol, mut function_line) = (0, 0);
    let scopes = from.list(COUNT, |from| {
        symbol = from.near(SCOPE_NAME, symbol)?;
        let file = FileId(from.number(SCOPE_FILE)?);
        function_line = from.near(SCOPE_LINE, function_line)?;
        Ok(Scope { symbol: NameId(symbol), file, function_line })
    })?;
    let locations = read_locations(from, &scopes)?;

    let mut references = References::default();
    let (mut name, mut scope) = (0_u32, 0_u32);
    let entries = &index.functions[functions.start as usize..functions.end as usize];
    let functions = entries.iter().map(|entry| {
        let [optimized, has_scope] = flags(from.number(FUNCTION)?)?;
        name = from.near(FUNCTION, name)?;
        if has_scope {
            scope = from.near(FUNCTION, scope)?;
        }
        let blocks = blocks::read(from, &mut references)?;
        let numbering = numbering::read(from, &blocks)?;
        if numbering.possible_paths() != entry.possible_paths {
            return Err("a function's paths are not those in the index");
        }
        Ok(FunctionMap {
            key: entry.key,
            symbol: NameId(name),
            is_local: entry.is_local,
            optimized,
            scope: has_scope.then_some(ScopeId(scope)),
            blocks,
            numbering,
            counters: entry.counters.clone(),
        })
    });
    Ok(ModuleMap {
        name: index.name.clone(),
        directory: index.directory.clone(),
        at: index.at,
        mode: index.mode,
        has_debug_info: index.has_debug_info,
        keeps_unused: index.keeps_unused,
        debug_info_for_profiling: index.debug_info_for_profiling,
        is_for_pgo: index.is_for_pgo,
        functions: functions.collect::<Decoded<_>>()?,
        names,
        files,
        scopes,
        locations,
        skipped: Vec::new(),
        slab_words: index.slab_words,
    })
}

/// One copy of a source function's code, by itself or inlined at one call.
struct Instance {
    scope: ScopeId,
    inlined_at: Option<LocationId>,
    /// The line of its latest location, which the next one is coded against. So every inlined copy
    /// of a function has much the same bytes.
    line: u32,
}

fn write_locations(out: &mut Writer, map: &ModuleMap) {
    out.length(COUNT, map.locations.len());
    let (mut instances, mut known) = (Vec::<Instance>::new(), HashMap::new());
    let (mut current, mut next_scope) = (0, 0);
    for (id, &Location { scope, line, column, discriminator, inlined_at }) in
        (0..).zip(&map.locations)
    {
        let next = instances.len();
        let instance = *known.entry((scope, inlined_at)).or_insert(next);
        if instance == next {
            out.number(INSTANCE, 0_u8);
            out.number(INSTANCE_SCOPE, if scope.0 == next_scope { 0 } else { scope.0 + 1 });
            next_scope = next_scope.max(scope.0 + 1);
            out.number(INSTANCE_CALL, inlined_at.map_or(0, |call| id - call.0));
            instances.push(Instance { scope, inlined_at, line: map[scope].function_line });
        } else {
            out.length(INSTANCE, if instance == current { 1 } else { 1 + next - instance });
        }
        current = instance;
        out.near(LINE, std::mem::replace(&mut instances[instance].line, line), line);
        out.number(COLUMN, column);
        out.number(DISCRIMINATOR, discriminator);
    }
}

fn read_locations(from: &mut Reader, scopes: &[Scope]) -> Decoded<Vec<Location>> {
    let mut instances = Vec::new();
    let (mut id, mut current, mut next_scope) = (0_u32, 0, 0);
    from.list(COUNT, |from| {
        match from.number::<usize>(INSTANCE)? {
            0 => {
                let scope =
                    from.number::<u32>(INSTANCE_SCOPE)?.checked_sub(1).unwrap_or(next_scope);
                let line = scopes.get(scope as usize).ok_or(OUT_OF_RANGE)?.function_line;
                next_scope = next_scope.max(scope + 1);
                let inlined_at = match from.number(INSTANCE_CALL)? {
                    0 => None,
                    back => Some(LocationId(id.checked_sub(back).ok_or(OUT_OF_RANGE)?)),
                };
                current = instances.len();
                instances.push(Instance { scope: ScopeId(scope), inlined_at, line });
            }
            1 => {}
            back => current = instances.len().checked_sub(back - 1).ok_or(OUT_OF_RANGE)?,
        }
        let Instance { scope, inlined_at, line } =
            instances.get_mut(current).ok_or(OUT_OF_RANGE)?;
        *line = from.near(LINE, *line)?;
        id += 1;
        let (column, discriminator) = (from.number(COLUMN)?, from.number(DISCRIMINATOR)?);
        Ok(Location { scope: *scope, line: *line, column, discriminator, inlined_at: *inlined_at })
    })
}
