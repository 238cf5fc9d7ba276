//! A dependency that is not a member of the workspace.

#[inline(never)]
pub fn plain(n: u32) {
    std::hint::black_box(n);
}

#[inline(never)]
pub fn generic<T>(value: T) {
    std::hint::black_box(value);
}
