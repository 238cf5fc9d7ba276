//! Where results and messages go: stdout, a file that is replaced whole, and stderr.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use pathprof_system::UsageError;
use pathprof_system::atomic_file::{buffered, replace};

static PIPE_CLOSED: AtomicBool = AtomicBool::new(false);

/// Whether the reader of stdout has left, in which case a failed command ends quietly.
pub fn pipe_was_closed() -> bool {
    PIPE_CLOSED.load(Ordering::Relaxed)
}

/// Sends what `write` produces, byte for byte, to `file` or else to stdout.
pub fn write<T>(file: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    match file.filter(|path| *path != Path::new("-")) {
        Some(path) => replace(path, write),
        None => buffered(Stdout(io::stdout().lock()), write),
    }
}

/// [`write`] for text with ANSI styles, which are dropped unless [`is_coloured`].
pub fn write_styled<T>(
    file: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    if is_coloured(file) {
        self::write(file, write)
    } else {
        self::write(file, |out| write(&mut Unstyled { out, state: Default::default() }))
    }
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

/// Whether results for `file` (or stdout) may be coloured. Honours `NO_COLOR` and `CLICOLOR_FORCE`.
fn is_coloured(file: Option<&Path>) -> bool {
    file.is_none() && AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

/// Tells the user, on stderr, of something that ends the command.
pub fn error(message: impl Display) {
    tell("error", AnsiColor::Red, message);
}

/// Tells the user, on stderr, of something that may make the results misleading.
pub fn warn(message: impl Display) {
    tell("warning", AnsiColor::Yellow, message);
}

/// Tells the user, on stderr, what was done or what to do next.
pub fn note(message: impl Display) {
    tell("note", AnsiColor::Cyan, message);
}

fn tell(label: &str, colour: AnsiColor, message: impl Display) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    // Messages quote file names and symbols, which must not be able to drive the terminal.
    let mut text = String::new();
    for character in message.to_string().chars() {
        match character {
            '\n' | '\t' => text.push(character),
            _ if character.is_control() => text.extend(character.escape_default()),
            _ => text.push(character),
        }
    }
    // With stderr gone there is nobody left to tell.
    let _ = crate::progress::suspend(|| {
        writeln!(anstream::stderr().lock(), "pathprof: {style}{label}:{style:#} {text}")
    });
}

/// Notes a closed pipe where it happens, since serialisers hide the error's kind.
struct Stdout(io::StdoutLock<'static>);

fn note_closed_pipe(error: &io::Error) {
    if error.kind() == io::ErrorKind::BrokenPipe {
        PIPE_CLOSED.store(true, Ordering::Relaxed);
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect_err(note_closed_pipe)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().inspect_err(note_closed_pipe)
    }
}

struct Unstyled<'a> {
    out: &'a mut dyn Write,
    state: anstream::adapter::StripBytes,
}

impl Write for Unstyled<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.state.strip_next(bytes).try_for_each(|text| self.out.write_all(text))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
