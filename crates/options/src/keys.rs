//! The table of keys. A new option is one row here, and the field of [`Options`] that it sets.

use std::ffi::OsStr;

use crate::filter::Verdict::{Exclude, Include};
use crate::{At, Error, Link, Mode, Options};

type Setter = fn(&mut Options, Value) -> Result<(), Error>;

#[rustfmt::skip]
pub(crate) static KEYS: &[Key] = &[
    // A compile that instruments at the source leaves nothing to its link.
    Key::new("at", |to, value| value.choose(&mut to.at, AT)).not_deferred(),
    Key::new("mode", |to, value| value.choose(&mut to.mode, MODES)),
    // An LTO compile applies the filter itself.
    Key::new("include", |to, value| to.filter.add(Include, value.text)).not_deferred(),
    Key::new("exclude", |to, value| to.filter.add(Exclude, value.text)).not_deferred(),
    Key::new("filter-file", |to, value| to.filter.add_file(value.text.as_ref())).input().not_deferred(),
    Key::new("save-ir", |to, value| { to.save_ir = Some(value.text.into()); Ok(()) }).output(),
    // The link knows better what it makes.
    Key::new("link", |to, value| value.choose(&mut to.link, LINKS)).not_deferred(),
];

const AT: &[(&str, At)] = &[("optimized", At::Optimized), ("source", At::Source)];
const MODES: &[(&str, Mode)] =
    &[("count", Mode::COUNT), ("trace", Mode::TRACE), ("sample", Mode::SAMPLE)];
const LINKS: &[(&str, Link)] = &[("any", Link::Any), ("executable", Link::Executable)];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Key {
    pub name: &'static str,
    pub set: Setter,
    pub kind: Kind,
    /// Whether an LTO compile passes the option on to its link. It does unless the row opts out.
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

impl Key {
    const fn new(name: &'static str, set: Setter) -> Self {
        Self { name, set, kind: Kind::Text, is_deferred: true }
    }

    const fn input(self) -> Self {
        Self { kind: Kind::Input, ..self }
    }

    const fn output(self) -> Self {
        Self { kind: Kind::Output, ..self }
    }

    const fn not_deferred(self) -> Self {
        Self { is_deferred: false, ..self }
    }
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
