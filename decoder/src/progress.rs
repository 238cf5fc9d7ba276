//! Progress on stderr for work that can take more than a moment.
//!
//! Nothing is drawn unless stderr is a terminal, and a bar erases itself when it is dropped.

use std::sync::Mutex;
use std::time::Duration;

pub use indicatif::ProgressBar;
use indicatif::{ProgressFinish, ProgressStyle, WeakProgressBar};

static LATEST: Mutex<Option<WeakProgressBar>> = Mutex::new(None);

/// Lifts the bar, if one is showing, while `print` writes to stderr.
pub fn suspend<T>(print: impl FnOnce() -> T) -> T {
    match LATEST.lock().ok().and_then(|latest| latest.as_ref()?.upgrade()) {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

/// A bar for `total` steps. Advance it with `inc` or `set_position`.
pub fn bar(label: &str, total: u64) -> ProgressBar {
    styled(ProgressBar::new(total), label, "{prefix} [{bar:30}] {percent}%, {eta} left {msg}")
}

/// A spinner for work of unknown length. Say how far it is with `set_message`.
pub fn spinner(label: &str) -> ProgressBar {
    let spinner = styled(ProgressBar::new_spinner(), label, "{spinner} {prefix} {elapsed} {msg}");
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(200));
    }
    spinner
}

fn styled(bar: ProgressBar, label: &str, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates above are valid");
    *LATEST.lock().expect("nothing panics with it held") = Some(bar.downgrade());
    bar.with_style(style.progress_chars("=> "))
        .with_prefix(label.to_owned())
        .with_finish(ProgressFinish::AndClear)
}
