//! What Java code does at a place where an element leaves its kernel.

use serde::{Deserialize, Serialize};
use strum::{EnumIter, EnumMessage, EnumProperty, IntoStaticStr};

/// Its words follow the name of a place: "Main.step (Main.java:12) reads the volatile field Main.stop".
#[derive(
    Clone,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    thiserror::Error,
    IntoStaticStr,
    EnumIter,
    EnumMessage,
    EnumProperty,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Construct {
    /// The code uses the Vector API.
    #[error("calls {method}, and it uses the Vector API")]
    #[strum(props(advice = "nothing needs to change: this code runs in lanes already"))]
    VectorApi { method: String },
    /// Anything else.
    #[error("{0}")]
    Other(String),
}
