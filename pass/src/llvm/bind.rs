//! Turns C functions into methods on handles.

use std::ffi::{CStr, CString, c_char};

use llvm_sys::prelude::LLVMBool;

/// Between a Rust type and the type that the C API has for it.
pub trait Convert<T> {
    fn convert(self) -> T;
}

macro_rules! convert {
    ($from:ty => $to:ty, $how:expr) => {
        impl $crate::llvm::bind::Convert<$to> for $from {
            fn convert(self) -> $to {
                let how: fn(Self) -> $to = $how;
                how(self)
            }
        }
    };
}

impl<T> Convert<T> for T {
    fn convert(self) -> T {
        self
    }
}
convert!(bool => LLVMBool, Into::into);
convert!(LLVMBool => bool, |flag| flag != 0);
convert!(&CStr => *const c_char, CStr::as_ptr);

/// Methods that call the C API with the receiver, their arguments, and any constants that follow
/// the function's name. Only for functions that ask nothing more of an argument than its type.
macro_rules! bind {
    ($($(#[$doc:meta])* $vis:vis fn $name:ident
        ($($this:ident)? $(&$lent:ident)? $(, $argument:ident: $type:ty)*) $(-> $result:ty)?
        = $function:ident $(($($constant:expr),*))?;)*
    ) => {$(
        $(#[$doc])*
        $vis fn $name($($this)? $(&$lent)? $(, $argument: $type)*) $(-> $result)? {
            use $crate::llvm::bind::Convert;
            let this = $($this)? $($lent)?.raw();
            // SAFETY: each argument is a plain value, or a live handle of the class that is wanted.
            unsafe { $function(this $(, $argument.convert())* $($(, $constant.convert())*)?) }
                .convert()
        }
    )*};
}

/// The same for functions in `shim/`, which it also declares. Handles cross as they are, and
/// what is returned borrows from the receiver.
macro_rules! shim {
    ($($(#[$doc:meta])* $vis:vis fn $name:ident
        ($($this:ident)? $(&$lent:ident)? $(, $argument:ident: $type:ty)*) $(-> $result:ty)?
        = $function:ident;)*
    ) => {$(
        $(#[$doc])*
        $vis fn $name($($this)? $(&$lent)? $(, $argument: $type)*) $(-> $result)? {
            unsafe extern "C" {
                fn $function(this: &std::ffi::c_void $(, $argument: $type)*) $(-> $result)?;
            }
            // SAFETY: the shim takes the classes that the types name, and each handle is live.
            unsafe { $function(&*$($this)? $($lent)?.raw().cast() $(, $argument)*) }
        }
    )*};
}

/// LLVM's `ArrayRef` or `StringRef`, as the shim passes them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Span<'a, T>(*const T, usize, std::marker::PhantomData<&'a [T]>);

impl<'a, T> Span<'a, T> {
    pub fn new(items: &'a [T]) -> Self {
        Self(items.as_ptr(), items.len(), std::marker::PhantomData)
    }

    pub fn get(self) -> &'a [T] {
        // SAFETY: a span is made from a slice, or by a shim function whose declaration gives `'a`.
        if self.1 == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.0, self.1) } }
    }
}

pub fn c_string(text: &str) -> CString {
    CString::new(text).expect("the pass's own names hold no NUL")
}
