//! Tests of reading, writing and summing, on files that are built here byte by byte.

mod contexts;
mod encoding;
mod fixtures;
mod legacy;
mod live;
mod maps;
mod merging;
