//! The table of keys. A new option is one row here, and the field of [`Options`] that it sets.

use std::ffi::OsStr;

use self::Kind::{Input, Output, Text};
use crate::filter::Verdict::{Exclude, Include};
use crate::{At, Error, Link, Mode, Options};

#[rustfmt::skip]
pub(crate) static KEYS: &[Key] = &[
    // A compile that instruments at the source leaves nothing to its link.
    Key { name: "at", kind: Text, is_deferred: false, set: |to, value| value.choose(&mut to.at, AT) },
    Key { name: "mode", kind: Text, is_deferred: true, set: |to, value| value.choose(&mut to.mode, MODES) },
    // An LTO compile applies the filter itself.
    Key { name: "include", kind: Text, is_deferred: false, set: |to, value| to.filter.add(Include, value.text) },
    Key { name: "exclude", kind: Text, is_deferred: false, set: |to, value| to.filter.add(Exclude, value.text) },
    Key { name: "filter-file", kind: Input, is_deferred: false, set: |to, value| to.filter.add_file(value.text.as_ref()) },
    Key { name: "save-ir", kind: Output, is_deferred: true, set: |to, value| { to.save_ir = Some(value.text.into()); Ok(()) } },
    // The link knows better what it makes.
    Key { name: "link", kind: Text, is_deferred: false, set: |to, value| value.choose(&mut to.link, LINKS) },
];

const AT: &[(&str, At)] = &[("optimized", At::Optimized), ("source", At::Source)];
const MODES: &[(&str, Mode)] =
    &[("count", Mode::COUNT), ("trace", Mode::TRACE), ("sample", Mode::SAMPLE)];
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

pub(crate) struct Value<'a> {
    pub key: &'static str,
    pub text: &'a OsStr,
}

impl Value<'_> {
    fn choose<T: Copy>(self, field: &mut T, choices: &[(&str, T)]) -> Result<(), Error> {
        let chosen = choices.iter().find(|choice| choice.0 == self.text).ok_or_else(|| {
            let allowed = choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(" or ");
            Error::BadValue { key: self.key, value: self.text.to_string_lossy().into(), allowed }
        })?;
        *field = chosen.1;
        Ok(())
    }
}
