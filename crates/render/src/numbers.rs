//! Counts and shares as people read them.

pub use pathprof_profile::text::{counted, thousands};

/// A share of 1 as a percentage. Only none is `0%` and only all is `100%`.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        value if value <= 0.0 => "0%".to_owned(),
        value if value < 0.1 => "<0.1%".to_owned(),
        value if value >= 100.0 => "100%".to_owned(),
        value if value > 99.9 => ">99.9%".to_owned(),
        value => format!("{value:.1}%"),
    }
}

/// An estimated count, to the nearest whole.
pub fn estimate(runs: f64) -> String {
    thousands(runs.round() as u128)
}

/// A count in five columns at most: `1.23M`.
pub fn compact(count: u64) -> String {
    let units = [(1e18, 'E'), (1e15, 'P'), (1e12, 'T'), (1e9, 'G'), (1e6, 'M'), (1e3, 'k')];
    match units.into_iter().find(|(size, _)| count >= 10_000 && count as f64 >= size * 0.9995) {
        Some((size, unit)) => format!("{}{unit}", three_figures(count as f64 / size)),
        None => thousands(count),
    }
}

/// A number of possible paths, which can have twenty digits.
pub fn possible(paths: u64) -> String {
    if paths < 10_000_000 { thousands(paths) } else { format!("{:.1e}", paths as f64) }
}

pub fn three_figures(value: f64) -> String {
    match value {
        ..0.01 => format!("{value:.1e}"),
        ..9.995 => format!("{value:.2}"),
        ..99.95 => format!("{value:.1}"),
        _ => estimate(value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_claims_all_or_none() {
        let shown = [0.0, 1e-9, 0.256, 0.999_999, 1.0].map(percent);
        assert_eq!(shown, ["0%", "<0.1%", "25.6%", ">99.9%", "100%"]);
        assert_eq!(counted(1_234_567u64, "run"), "1,234,567 runs");
    }

    #[test]
    fn a_compact_count_has_three_figures() {
        let shown = [9_999, 10_000, 999_499, 999_999, 12_345_678, u64::MAX].map(compact);
        assert_eq!(shown, ["9,999", "10.0k", "999k", "1.00M", "12.3M", "18.4E"]);
    }
}
