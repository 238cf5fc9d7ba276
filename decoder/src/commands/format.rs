//! `--format`, for the commands whose results can be drawn.

use std::path::Path;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Html,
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
}
