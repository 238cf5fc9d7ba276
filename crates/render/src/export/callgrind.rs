//! Callgrind's profile format, which KCachegrind and `callgrind_annotate` read.
//!
//! It is specified in Valgrind's manual, under "Callgrind Format Specification".

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use pathprof_analysis::calls::{Amount, CallGraph, CallTree, Callee, call_at, costs_by_location};
use pathprof_profile::map::LocationId;
use pathprof_profile::names::demangle;
use pathprof_profile::program::Function;
use pathprof_profile::text::{escape, escape_path};

use super::stacks::NO_PATH;
use super::{Export, Format};

pub const FORMAT: Format = Format {
    name: "callgrind",
    help: "Costs by line and by call, for KCachegrind and callgrind_annotate",
    flags: &[],
    is_text: true,
    has_callers: true,
    check: |_| Ok(()),
    write,
};

/// Callgrind's name for a file that is not known.
const NO_FILE: &str = "???";

fn write(out: &mut dyn Write, export: &Export) -> io::Result<()> {
    let tree = CallTree::of(&export.program);
    let graph = CallGraph::of(&tree);
    let ranked = graph.ranked(&export.functions, None);
    let mut writer = Writer {
        export,
        files: Names::default(),
        functions: Names::default(),
        namesakes: HashMap::new(),
    };
    for it in graph.ranked(&Default::default(), None) {
        *writer.namesakes.entry(&it.function.name).or_default() += 1;
    }
    let mut pathless = Amount::default();
    if export.functions.is_empty() {
        pathless.samples.extend(export.events.iter().map(|(event, it)| (&**event, it.pathless)));
    }
    let mut total = pathless.clone();
    ranked.iter().for_each(|it| total += &it.costs.own);

    writeln!(out, "# callgrind format\nversion: 1\ncreator: pathprof")?;
    let inclusive = if tree.is_exact() { "exact" } else { "estimated" };
    writeln!(out, "desc: Inclusive costs: {inclusive}")?;
    for missing in &export.program.incomplete {
        writeln!(out, "desc: Incomplete: {}", escape(&missing.message))?;
    }
    // An event's name may hold only letters and digits.
    let event =
        |name: &String| format!(" {}", name.replace(|c: char| !c.is_ascii_alphanumeric(), ""));
    writeln!(
        out,
        "positions: line\nevents: Cost{}",
        String::from_iter(export.events.keys().map(event))
    )?;
    writeln!(out, "summary: {}", writer.values(&total))?;

    for it in ranked {
        let (file, declared) = writer.position(it.function, None);
        let name = writer.name(it.function);
        writeln!(out, "\nfl={}\nfn={}", writer.files.of(&file), writer.functions.of(&name))?;
        let mut lines =
            BTreeMap::<_, Amount>::from([((file.clone(), declared), Amount::default())]);
        for (location, amount) in costs_by_location(it.function, &it.function.paths) {
            *lines.entry(writer.position(it.function, location)).or_default() += &amount;
        }
        let mut current = file;
        let mut switch_to = |out: &mut dyn Write, files: &mut Names, file: &String| {
            let is_new = std::mem::replace(&mut current, file.clone()) != *file;
            if is_new { writeln!(out, "fi={}", files.of(file)) } else { Ok(()) }
        };
        for ((file, line), amount) in &lines {
            switch_to(out, &mut writer.files, file)?;
            writeln!(out, "{line} {}", writer.values(amount))?;
        }
        for edge in it.callees {
            let unknown = || (NO_FILE.to_owned(), 0);
            let (name, (callee_file, callee_line)) = match edge.callee {
                Callee::Function(index) => {
                    let callee = &export.program.functions[index];
                    (writer.name(callee), writer.position(callee, None))
                }
                Callee::Uninstrumented(symbol) => {
                    (escape(&demangle(symbol)).into_owned(), unknown())
                }
                Callee::Unknown => ("(unknown)".to_owned(), unknown()),
            };
            let location = call_at(it.function, edge.site).and_then(|call| call.location);
            let (file, line) = writer.position(it.function, location);
            switch_to(out, &mut writer.files, &file)?;
            writeln!(
                out,
                "cfi={}\ncfn={}",
                writer.files.of(&callee_file),
                writer.functions.of(&name)
            )?;
            writeln!(
                out,
                "calls={} {callee_line}\n{line} {}",
                edge.calls,
                writer.values(&edge.inclusive)
            )?;
        }
    }
    if pathless.samples.values().any(|&samples| samples != 0) {
        let (file, name) = (writer.files.of(NO_FILE), writer.functions.of(NO_PATH));
        writeln!(out, "\nfl={file}\nfn={name}\n0 {}", writer.values(&pathless))?;
    }
    Ok(())
}

/// Numbers each name, which also lets one start with a bracket.
#[derive(Default)]
struct Names(HashMap<String, usize>);

impl Names {
    fn of(&mut self, name: &str) -> String {
        let new = self.0.len() + 1;
        let id = *self.0.entry(name.to_owned()).or_insert(new);
        if id == new { format!("({id}) {name}") } else { format!("({id})") }
    }
}

struct Writer<'a> {
    export: &'a Export,
    files: Names,
    functions: Names,
    namesakes: HashMap<&'a str, usize>,
}

impl Writer<'_> {
    /// Readers add up the functions of one name and file.
    fn name(&self, function: &Function) -> String {
        match self.namesakes.get(&*function.name) {
            Some(2..) => format!("{} [{}]", escape(&function.name), function.key()),
            _ => escape(&function.name).into_owned(),
        }
    }

    /// A file and a line: the location's, or else the function's own.
    fn position(&self, function: &Function, location: Option<LocationId>) -> (String, u32) {
        let module = &*function.module;
        let declared = || function.map().scope.map(|scope| (scope, module[scope].function_line));
        match location.map(|id| (module[id].scope, module[id].line)).or_else(declared) {
            Some((scope, line)) => {
                (escape_path(&self.export.sources.locate(&module[module[scope].file])), line)
            }
            None => (NO_FILE.to_owned(), 0),
        }
    }

    fn values(&self, amount: &Amount) -> String {
        let samples =
            self.export.events.keys().map(|event| format!(" {}", amount.samples_of(event)));
        amount.cost.to_string() + &String::from_iter(samples)
    }
}
