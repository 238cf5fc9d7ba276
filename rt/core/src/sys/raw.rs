//! Makes a system call.

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Errno(pub i32);

pub type Result<T> = core::result::Result<T, Errno>;

/// # Safety
/// The arguments must be what the system call expects.
pub unsafe fn syscall<const N: usize>(number: i64, arguments: [usize; N]) -> Result<usize> {
    let all = core::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
    // SAFETY: the caller vouches for the arguments.
    match unsafe { crate::arch::syscall(number, all) } {
        error @ -4095..0 => Err(Errno(-error as i32)),
        value => Ok(value as usize),
    }
}

/// Makes the named system call, casting each argument to a word. It needs an `unsafe` block.
#[macro_export]
macro_rules! syscall {
    ($name:ident $(, $argument:expr)*) => {
        $crate::sys::syscall(libc::$name, [$($argument as usize),*])
    };
}

/// The same, for wrappers whose pointers all come from live references of the right size.
macro_rules! call {
    ($name:ident $(, $argument:expr)*) => {{
        let arguments = [$($argument as usize),*];
        // SAFETY: each wrapper in this folder passes integers, or pointers to its own references.
        unsafe { $crate::sys::raw::syscall(libc::$name, arguments) }
    }};
}
pub(super) use call;
