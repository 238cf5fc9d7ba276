//! What the commands need of the operating system: starting a program, telling it where to write
//! its profile, replacing a file, and finding the libraries that were installed with pathprof.
#![deny(unsafe_code)]

pub mod atomic_file;
pub mod destination;
mod dispositions;
pub mod installation;
pub mod launch;

/// A mistake on the command line that clap cannot see. It ends the command with status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

impl UsageError {
    pub fn new(mistake: impl ToString) -> Self {
        Self(mistake.to_string())
    }
}
