//! Makes a failing program smaller by removing runs of its parts, long runs first.

/// `fails` is asked at most `attempts` times, and only about removals that `can_remove` allows.
pub fn shrink<T: Clone>(
    parts: &[T],
    mut attempts: usize,
    can_remove: impl Fn(&[T]) -> bool,
    fails: impl Fn(&[T]) -> bool,
) -> Vec<T> {
    let mut parts = parts.to_vec();
    let mut length = parts.len().div_ceil(2);
    while length > 0 {
        let before = parts.len();
        let mut start = 0;
        while start < parts.len() && attempts > 0 {
            let end = parts.len().min(start + length);
            if !can_remove(&parts[start..end]) {
                start += 1;
                continue;
            }
            attempts -= 1;
            let smaller = [&parts[..start], &parts[end..]].concat();
            if fails(&smaller) {
                parts = smaller;
            } else {
                start = end;
            }
        }
        // Removing one part can free another, so the last round repeats while it helps.
        if length > 1 || parts.len() == before {
            length /= 2;
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::shrink;

    #[test]
    fn only_the_parts_that_the_failure_needs_are_left() {
        let parts: Vec<u32> = (0..100).collect();
        let fails = |parts: &[u32]| [7, 50, 99].iter().all(|needed| parts.contains(needed));
        assert_eq!(shrink(&parts, 1000, |_| true, fails), [7, 50, 99]);
    }

    #[test]
    fn it_stops_at_its_limit() {
        let asked = Cell::new(0);
        shrink(&[0; 100], 5, |_| true, |_| asked.replace(asked.get() + 1) == u32::MAX);
        assert_eq!(asked.get(), 5);
    }
}
