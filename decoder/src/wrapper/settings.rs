//! The instrumentation options that a wrapper was given, checked and ready to pass on.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;
use pathprof_options::{Options, VARIABLE};
use pathprof_system::UsageError;

use super::after;

const FLAG: &str = "--pp-";

#[derive(Clone, Default)]
pub struct Settings {
    pub options: Options,
    /// Every key and value so far, in order.
    items: Vec<(String, OsString)>,
}

impl Settings {
    /// Reads `PATHPROF_OPTIONS`, then removes each `--pp-KEY=VALUE` from `arguments` and applies it.
    pub fn take_from(arguments: &mut Vec<OsString>) -> Result<Self> {
        let mut settings = Self::default();
        let inherited = std::env::var_os(VARIABLE).unwrap_or_default();
        for item in inherited.as_bytes().split(|&byte| byte == b';').map(<[u8]>::trim_ascii) {
            if !item.is_empty() {
                let applied = settings.apply(OsStr::from_bytes(item));
                applied.map_err(|error| UsageError(format!("in {VARIABLE}: {error}")))?;
            }
        }
        for item in arguments.iter().filter_map(|argument| after(argument, FLAG)) {
            settings.apply(item)?;
        }
        arguments.retain(|argument| !is_option(argument));
        Ok(settings)
    }

    fn apply(&mut self, item: &OsStr) -> Result<()> {
        let mut parts = item.as_bytes().splitn(2, |&byte| byte == b'=');
        let key = String::from_utf8_lossy(parts.next().unwrap_or_default());
        self.set(&key, OsStr::from_bytes(parts.next().unwrap_or_default()))
    }

    pub fn set(&mut self, key: &str, value: impl AsRef<OsStr>) -> Result<()> {
        let mut value = value.as_ref().to_owned();
        // The compiler may run in another directory, as it does under Cargo.
        if matches!(key, "filter-file" | "save-ir") && !value.is_empty() {
            value = std::path::absolute(value)?.into();
        }
        if value.as_bytes().contains(&b';') {
            let message = format!(
                "{key} cannot hold a semicolon, as {value:?} does; give each --pp-KEY=VALUE on its own"
            );
            return Err(UsageError(message).into());
        }
        self.options.set(key, &value).map_err(|error| UsageError(error.to_string()))?;
        self.items.push((key.to_owned(), value));
        Ok(())
    }

    /// The value of `PATHPROF_OPTIONS` that gives the plugin these settings.
    pub fn to_variable(&self) -> OsString {
        self.list(|_| true)
    }

    /// The same for what an LTO compile leaves to its link. The compile applies the filter itself.
    pub fn for_link(&self) -> OsString {
        self.list(|key| matches!(key, "mode" | "save-ir"))
    }

    fn list(&self, is_wanted: impl Fn(&str) -> bool) -> OsString {
        let items = self.items.iter().filter(|(key, _)| is_wanted(key));
        let items = items.map(|(key, value)| super::joined(&format!("{key}="), value));
        items.collect::<Vec<_>>().join(OsStr::new(";"))
    }

    pub fn filter_files(&self) -> impl Iterator<Item = &Path> {
        self.items.iter().filter(|(key, _)| key == "filter-file").map(|(_, file)| Path::new(file))
    }
}

pub fn is_option(argument: &OsStr) -> bool {
    after(argument, FLAG).is_some()
}
