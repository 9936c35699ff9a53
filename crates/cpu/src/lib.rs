//! Kernels on the processor: loading their code, calling it, pausing it for the collector, and turning the lanes that
//! gave up into frames.

mod bad_pages;
mod image;
mod launch;
mod link;
mod services;
mod stub;

pub use bad_pages::catch_bad_pages;
pub use image::Image;
pub use launch::{Kernel, Launcher, load};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the object file is wrong: {0}")]
    Object(#[from] object::Error),
    #[error("the object file needs {0}, which Sunda cannot provide")]
    Link(String),
    #[error("there is no executable memory: {0}")]
    Memory(#[from] std::io::Error),
    #[error(transparent)]
    Tables(#[from] sunda_deopt::Error),
}
