//! What the stages share: markers, what instructions can do, and the state of a module.

pub mod effects;
pub mod marker;
mod preheaders;
mod state;
mod tail_call;

pub use marker::Marker;
pub use preheaders::Preheaders;
pub use state::ModuleState;
pub use tail_call::TailCall;
