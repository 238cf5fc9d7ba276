//! Text, HTML, JSON and exports of what the analyses find.
#![forbid(unsafe_code)]
