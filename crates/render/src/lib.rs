//! Text, HTML, JSON and exports of what the analyses find.
#![forbid(unsafe_code)]
#![allow(non_camel_case_types, reason = "`json::object!` names type parameters after fields")]

pub mod calls;
pub mod causal;
pub mod coverage;
pub mod decode;
pub mod diff;
pub mod drawing;
pub mod export;
mod html;
pub mod json;
pub mod numbers;
pub mod report;
pub mod route;
pub mod table;
pub mod terminal;
pub mod trace;
