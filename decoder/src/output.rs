//! Where results go: stdout, or a file that is replaced whole.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;

use anstream::{AutoStream, ColorChoice, StripStream};
use anyhow::Result;
use pathprof_system::UsageError;
use pathprof_system::atomic_file::{Writer, buffered, replace};

/// Sends what `write` produces, byte for byte, to `file` or else to stdout.
pub fn write<T>(file: Option<&Path>, write: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
    match file.filter(|path| *path != Path::new("-")) {
        Some(path) => replace(path, write),
        None => buffered(io::stdout().lock(), write).inspect_err(|error| {
            // A reader such as `head` has all that it wants.
            if error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::BrokenPipe) {
                std::process::exit(0);
            }
        }),
    }
}

/// [`write`] for text with ANSI styles. Only stdout keeps them, if it is a terminal or
/// `CLICOLOR_FORCE` is set, and `NO_COLOR` is not.
pub fn write_styled(
    file: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let is_coloured = file.is_none() && AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    self::write(
        file,
        |out| if is_coloured { write(out) } else { write(&mut StripStream::new(out)) },
    )
}

/// How wide output may be: `COLUMNS`, or else the terminal's width, or else 100.
pub fn columns() -> usize {
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let measured = || terminal_size::terminal_size().map(|(width, _)| usize::from(width.0));
    asked.or_else(measured).filter(|&columns| columns > 0).unwrap_or(100).clamp(40, 1000)
}

/// Fails if bytes that are not text would go to a terminal. `subject` is such as "a profile is".
pub fn refuse_terminal(file: Option<&Path>, subject: &str) -> Result<(), UsageError> {
    if file.is_none_or(|path| path == Path::new("-")) && io::stdout().is_terminal() {
        return Err(UsageError(format!("{subject} not text; give -o a file, or redirect stdout")));
    }
    Ok(())
}
