//! pprof's gzipped protobuf, which speedscope and Perfetto also open.

mod proto;

use std::collections::HashMap;
use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use pathprof_profile::sampling::Sampling;
use pathprof_profile::text::escape;
use prost::Message;

use super::stacks::{FrameId, NO_PATH, PathStack, StackFrame, Stacks};
use super::{Export, Format};

pub const FORMAT: Format = Format {
    name: "pprof",
    help: "Gzipped protobuf for pprof, speedscope and Perfetto",
    flags: &["--weight"],
    is_text: false,
    check: |_| Ok(()),
    write,
};

/// The columns of a sample's values. One for each sampled event follows these.
const COUNT: usize = 0;
const COST: usize = 1;
const FIRST_EVENT: usize = 2;

/// The file holds every weight, and viewers open it at the one that was asked for.
fn write(out: &mut dyn Write, export: &Export) -> io::Result<()> {
    let (mut builder, mut stacks) = (Builder::new(export), Stacks::new(export));
    stacks.visit(|path, _| {
        builder.add_path(&path);
        Ok(())
    })?;
    builder.add_pathless(&mut stacks);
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

struct Builder {
    profile: proto::Profile,
    strings: HashMap<String, i64>,
    events: Vec<(String, Sampling)>,
}

impl Builder {
    fn new(export: &Export) -> Self {
        let mut builder =
            Self { profile: Default::default(), strings: HashMap::new(), events: Vec::new() };
        builder.string("");
        builder.add_column("count", "count");
        // pprof prints a unit that it does not know after every number.
        builder.add_column("cost", "count");
        for (event, sampling) in export.events.clone() {
            builder.add_column(&event, if event == "time" { "nanoseconds" } else { "count" });
            builder.events.push((event, sampling));
        }
        builder
    }

    fn string(&mut self, text: &str) -> i64 {
        let table = &mut self.profile.string_table;
        *self.strings.entry(escape(text).into_owned()).or_insert_with_key(|text| {
            table.push(text.clone());
            table.len() as i64 - 1
        })
    }

    fn add_column(&mut self, name: &str, unit: &str) {
        let column = proto::ValueType { r#type: self.string(name), unit: self.string(unit) };
        self.profile.sample_type.push(column);
    }

    /// Adds a sample whose values are all zero, for the caller to fill in.
    fn sample<'a>(
        &mut self,
        root_first: impl DoubleEndedIterator<Item = &'a FrameId>,
    ) -> &mut proto::Sample {
        let location_id = root_first.rev().map(|&frame| id_of(frame)).collect();
        let value = vec![0; self.profile.sample_type.len()];
        self.profile.sample.push(proto::Sample { location_id, value, label: Vec::new() });
        self.profile.sample.last_mut().expect("one was just added")
    }

    /// Counts and samples belong to a path as a whole; only its cost is divided among its lines.
    fn add_path(&mut self, path: &PathStack) {
        let count = path.tally.count;
        self.sample(path.frames.iter()).value[COUNT] = clamp(count);
        for (under, &cost) in &path.costs {
            self.sample(path.frames.iter().chain(under)).value[COST] = clamp(cost);
        }
        for index in 0..self.events.len() {
            let (event, sampling) = &self.events[index];
            let Some(&samples) = path.tally.samples.get(event) else { continue };
            let amount = sampling.amount(samples) as i64;
            let (share, error) = (100.0 * sampling.share(samples), 100.0 * sampling.error(samples));
            let mut labels = vec![(format!("{event} share"), format!("{share:.1}% ± {error:.1}"))];
            if let Some(each) = sampling.per_run(samples, count) {
                let unit = if event == "time" { " ns" } else { "" };
                labels.push((format!("{event} per run"), format!("{each:.2}{unit}")));
            }
            let label = labels
                .iter()
                .map(|(key, text)| proto::Label { key: self.string(key), str: self.string(text) })
                .collect();
            let sample = self.sample(path.frames.iter());
            sample.value[FIRST_EVENT + index] = amount;
            sample.label = label;
        }
    }

    fn add_pathless(&mut self, stacks: &mut Stacks) {
        for index in 0..self.events.len() {
            let sampling = &self.events[index].1;
            if sampling.pathless != 0 {
                let amount = sampling.amount(sampling.pathless) as i64;
                let frame = StackFrame { name: NO_PATH.to_owned(), file: String::new(), line: 0 };
                self.sample([stacks.intern(frame)].iter()).value[FIRST_EVENT + index] = amount;
            }
        }
    }

    /// Each frame is a function and a location, both with the same id.
    fn add_frames(&mut self, frames: &[StackFrame]) {
        // Saying that all is known stops pprof from looking for a binary to symbolise.
        self.profile.mapping.push(proto::Mapping {
            id: 1,
            has_functions: true,
            has_filenames: true,
            has_line_numbers: true,
        });
        for (index, frame) in frames.iter().enumerate() {
            let (id, line) = (id_of(index), frame.line.into());
            let (name, filename) = (self.string(&frame.name), self.string(&frame.file));
            self.profile.function.push(proto::Function { id, name, filename, start_line: line });
            let line = vec![proto::Line { function_id: id, line }];
            self.profile.location.push(proto::Location { id, mapping_id: 1, line });
        }
    }
}

/// pprof reserves id 0.
fn id_of(frame: FrameId) -> u64 {
    frame as u64 + 1
}

fn clamp(value: u64) -> i64 {
    value.try_into().unwrap_or(i64::MAX)
}
