//! `--format`, for the commands whose results can be drawn.

use std::io::{self, Write};
use std::path::Path;

use crate::output;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Html,
}

/// For the results that have no page.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum TextOrJson {
    Text,
    Json,
}

#[derive(clap::Args)]
pub struct FormatArg {
    /// [default: by OUT's extension, or else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
}

impl FormatArg {
    pub fn of(&self, output: Option<&Path>) -> Format {
        self.format.unwrap_or(match output.and_then(|file| file.extension()?.to_str()) {
            Some("html" | "htm") => Format::Html,
            Some("json") => Format::Json,
            _ => Format::Text,
        })
    }

    /// Sends what `write` produces to `file`, or else to stdout. Text may have ANSI styles.
    pub fn write(
        &self,
        file: Option<&Path>,
        write: impl FnOnce(&mut dyn Write, Format) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        match self.of(file) {
            Format::Text => output::write_styled(file, |out| Ok(write(out, Format::Text)?)),
            format => output::write(file, |out| Ok(write(out, format)?)),
        }
    }
}
