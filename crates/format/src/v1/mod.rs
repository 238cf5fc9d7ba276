//! Version 1 of the profile. These types are frozen: the model may change, and they may not.

pub(crate) mod frozen;
pub(crate) mod map;
pub(crate) mod records;
pub(crate) mod sealed;
