//! pprof's gzipped protobuf, which speedscope and Perfetto also open.

mod proto;

use std::collections::HashMap;
use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use pathprof_profile::text::escape;
use prost::Message;

use self::proto::Label;
use super::stacks::{FrameId, NO_PATH, PathStacks, StackFrame, Stacks};
use super::{Export, Format};

pub const FORMAT: Format = Format {
    name: "pprof",
    help: "Gzipped protobuf for pprof, speedscope and Perfetto",
    flags: &["--weight"],
    is_text: false,
    has_callers: true,
    check: |_| Ok(()),
    write,
};

/// The columns of a sample's values. One for each sampled event follows these.
const COUNT: usize = 0;
const COST: usize = 1;
const FIRST_EVENT: usize = 2;

/// The file holds every weight, and viewers open it at the one that was asked for.
fn write(out: &mut dyn Write, export: &Export) -> io::Result<()> {
    let (mut builder, mut stacks) = (Builder::default(), Stacks::new(export));
    builder.string("");
    // pprof prints a unit that it does not know after every number.
    for name in ["count", "cost"].into_iter().chain(export.events.keys().map(String::as_str)) {
        let unit = if name == "time" { "nanoseconds" } else { "count" };
        let column = proto::ValueType { r#type: builder.string(name), unit: builder.string(unit) };
        builder.profile.sample_type.push(column);
    }
    stacks.visit(|path, _| {
        builder.add_path(&path, export);
        Ok(())
    })?;
    for (column, sampling) in (FIRST_EVENT..).zip(export.events.values()) {
        if sampling.pathless != 0 {
            let frame = StackFrame { name: NO_PATH.to_owned(), ..StackFrame::default() };
            let amount = sampling.amount(sampling.pathless) as u64;
            builder.add_sample(&[stacks.intern(frame)], column, amount, Vec::new());
        }
    }
    builder.add_frames(&stacks.frames);

    builder.profile.default_sample_type = builder.string(export.weight.name());
    for missing in &export.program.incomplete {
        let comment = builder.string(&format!("incomplete: {}", missing.message));
        builder.profile.comment.push(comment);
    }
    let mut zipped = GzEncoder::new(out, Compression::default());
    zipped.write_all(&builder.profile.encode_to_vec())?;
    zipped.finish().map(drop)
}

#[derive(Default)]
struct Builder {
    profile: proto::Profile,
    strings: HashMap<String, i64>,
}

impl Builder {
    fn string(&mut self, text: &str) -> i64 {
        let table = &mut self.profile.string_table;
        *self.strings.entry(escape(text).into_owned()).or_insert_with_key(|text| {
            table.push(text.clone());
            table.len() as i64 - 1
        })
    }

    /// `stack` starts at its root. The sample's other columns are zero.
    fn add_sample(&mut self, stack: &[FrameId], column: usize, amount: u64, label: Vec<Label>) {
        let location_id = stack.iter().rev().map(|&frame| id_of(frame)).collect();
        let mut value = vec![0; self.profile.sample_type.len()];
        value[column] = amount.try_into().unwrap_or(i64::MAX);
        self.profile.sample.push(proto::Sample { location_id, value, label });
    }

    /// A count belongs to the path as a whole. Its cost and samples are divided among its lines.
    fn add_path(&mut self, path: &PathStacks, export: &Export) {
        self.add_sample(&path.whole, COUNT, path.tally.count, Vec::new());
        for (stack, &cost) in &path.costs {
            self.add_sample(stack, COST, cost, Vec::new());
        }
        for (column, (event, sampling)) in (FIRST_EVENT..).zip(&export.events) {
            let Some(&samples) = path.tally.samples.get(event) else { continue };
            let mut label = |key: &str, text: String| Label {
                key: self.string(&format!("{event} {key}")),
                str: self.string(&text),
            };
            let (share, error) = (100.0 * sampling.share(samples), 100.0 * sampling.error(samples));
            let mut labels = vec![label("share", format!("{share:.1}% ± {error:.1}"))];
            let unit = if event == "time" { " ns" } else { "" };
            let each = sampling.per_run(samples, path.tally.count);
            labels.extend(each.map(|each| label("per run", format!("{each:.2}{unit}"))));
            for (stack, &amount) in path.samples.get(&**event).into_iter().flatten() {
                self.add_sample(stack, column, amount, labels.clone());
            }
        }
    }

    /// Each frame is a location. Those that differ only in their line share a function.
    fn add_frames(&mut self, frames: &[StackFrame]) {
        // Saying that all is known stops pprof from looking for a binary to symbolise.
        self.profile.mapping.push(proto::Mapping {
            id: 1,
            has_functions: true,
            has_filenames: true,
            has_line_numbers: true,
        });
        let mut functions = HashMap::new();
        for (index, frame) in frames.iter().enumerate() {
            let (id, line, start_line) = (id_of(index), frame.line.into(), frame.start_line.into());
            let (name, filename) = (self.string(&frame.name), self.string(&frame.file));
            let function_id = *functions.entry((name, filename, start_line)).or_insert_with(|| {
                self.profile.function.push(proto::Function { id, name, filename, start_line });
                id
            });
            let line = vec![proto::Line { function_id, line }];
            self.profile.location.push(proto::Location { id, mapping_id: 1, line });
        }
    }
}

/// pprof reserves id 0.
fn id_of(frame: FrameId) -> u64 {
    frame as u64 + 1
}
