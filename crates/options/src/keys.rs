//! The table of keys. A new option is one row here, and the field of [`Options`] that it sets.

use std::ffi::OsStr;

use self::Kind::{Input, Output, Text};
use crate::filter::Verdict::{Exclude, Include};
use crate::{At, Error, Job, Link, Mode, Options};

#[rustfmt::skip]
pub(crate) static KEYS: &[Key] = &[
    Key { name: "at", kind: Text, is_deferred: true, set: |to, value| value.choose(&mut to.at, AT) },
    Key { name: "mode", kind: Text, is_deferred: true, set: |to, value| value.choose(&mut to.mode, MODES) },
    // An LTO compile applies the filter itself.
    Key { name: "include", kind: Text, is_deferred: false, set: |to, value| to.filter.add(Include, value.text) },
    Key { name: "exclude", kind: Text, is_deferred: false, set: |to, value| to.filter.add(Exclude, value.text) },
    Key { name: "filter-file", kind: Input, is_deferred: false, set: |to, value| to.filter.add_file(value.text.as_ref()) },
    Key { name: "save-ir", kind: Output, is_deferred: true, set: |to, value| { to.save_ir = Some(value.text.into()); Ok(()) } },
    Key { name: "for", kind: Text, is_deferred: true, set: set_job },
    // The compile does all the work of profile-guided optimisation.
    Key { name: "use", kind: Input, is_deferred: false, set: |to, value| { to.use_profile = Some(value.text.into()); Ok(()) } },
    // The link knows better what it makes.
    Key { name: "link", kind: Text, is_deferred: false, set: |to, value| value.choose(&mut to.link, LINKS) },
    Key { name: "context", kind: Text, is_deferred: true, set: |to, value| value.choose(&mut to.has_contexts, SWITCH) },
];

/// Each job, and the options that it stands for. All name the same keys, so one undoes another.
const JOBS: &[(&str, (Job, &str))] = &[
    ("time", (Job::Time, "at=optimized;mode=sample;context=on")),
    ("coverage", (Job::Coverage, "at=source;mode=count;context=off")),
    ("pgo", (Job::Pgo, "at=optimized;mode=count;context=on")),
];
const AT: &[(&str, At)] = &[("optimized", At::Optimized), ("source", At::Source)];
const MODES: &[(&str, Mode)] =
    &[("count", Mode::COUNT), ("trace", Mode::TRACE), ("sample", Mode::SAMPLE)];
const SWITCH: &[(&str, bool)] = &[("off", false), ("on", true)];
const LINKS: &[(&str, Link)] = &[("any", Link::Any), ("executable", Link::Executable)];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Key {
    pub name: &'static str,
    pub set: fn(&mut Options, Value) -> Result<(), Error>,
    pub kind: Kind,
    /// Whether an LTO compile passes the option on to its link.
    pub is_deferred: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    /// The path of a file whose contents decide what the compiler makes.
    Input,
    /// A path that the plugin writes to.
    Output,
}

/// A key that is given outright wins over the job, whichever comes first.
fn set_job(options: &mut Options, value: Value) -> Result<(), Error> {
    let (job, implied) = value.one_of(JOBS)?;
    options.job = Some(job);
    for (name, text) in implied.split(';').filter_map(|item| item.split_once('=')) {
        let is_given = options.items.iter().any(|(key, _)| key.name == name);
        for key in KEYS.iter().filter(|key| key.name == name && !is_given) {
            (key.set)(options, Value { key: key.name, text: text.as_ref() })?;
        }
    }
    Ok(())
}

pub(crate) struct Value<'a> {
    pub key: &'static str,
    pub text: &'a OsStr,
}

impl Value<'_> {
    fn choose<T: Copy>(self, field: &mut T, choices: &[(&str, T)]) -> Result<(), Error> {
        self.one_of(choices).map(|chosen| *field = chosen)
    }

    fn one_of<T: Copy>(self, choices: &[(&str, T)]) -> Result<T, Error> {
        let chosen = choices.iter().find(|choice| choice.0 == self.text).ok_or_else(|| {
            let allowed = choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(" or ");
            Error::BadValue { key: self.key, value: self.text.to_string_lossy().into(), allowed }
        })?;
        Ok(chosen.1)
    }
}
