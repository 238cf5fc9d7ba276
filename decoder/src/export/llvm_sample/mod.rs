//! LLVM's sample profile in text form, which `clang -fprofile-sample-use` reads.
//!
//! docs/guides/pgo.md says what clang does with each part.

mod advice;
mod collect;
mod discriminator;
mod profile;
mod text;

use std::io::Write;

use anyhow::{Result, ensure};

use crate::output;
use pathprof_profile::program::Program;

/// Fails if there is nothing to export, and warns of each flag that the build lacked.
pub fn check(program: &Program) -> Result<()> {
    ensure!(
        program.functions.iter().any(|function| function.map().scope.is_some()),
        "the profile has no source lines; build the program with {}",
        advice::FLAGS
    );
    advice::warnings(program).into_iter().for_each(output::warn);
    Ok(())
}

pub fn write(out: &mut dyn Write, program: &Program) -> Result<()> {
    let profile = collect::profile(program);
    let scale = profile.scale();
    if scale.divisor > 1 {
        output::note(format_args!(
            "counts are divided by {}, because clang's branch weights have 32 bits",
            scale.divisor
        ));
    }
    Ok(text::write(&profile, scale, out)?)
}
