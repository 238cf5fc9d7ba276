use std::hint::black_box;

/// Of the numbers 0 to 99, 34 take the branch and 66 do not.
///
/// ```
/// (0..5).for_each(|_| rules::classify(1));
/// ```
#[inline(never)]
pub fn classify(n: u32) {
    if n % 3 == 0 {
        black_box(n);
    }
}

#[test]
fn classifies_twice() {
    classify(black_box(0));
    classify(black_box(3));
}
