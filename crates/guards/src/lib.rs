//! What a guard leaves behind when it fails, on every device: whether the element is run again or finished from a
//! frame, where that frame's values lie, which guards share it, and the records in the kernel's tables. Lane code and
//! item code each only spell the test and the stores.
#![forbid(unsafe_code)]

mod exits;
mod frame;
mod tables;

pub use exits::{Exit, Guards, Replay};
pub use frame::FrameLayout;
pub use tables::TableBuilder;
