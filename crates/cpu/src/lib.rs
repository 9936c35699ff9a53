//! The processor as a device: compiling for its SIMD lanes, loading the code, calling it, pausing it for the collector,
//! and turning the lanes that gave up into frames.

mod bad_pages;
mod compile;
mod disjoint;
mod image;
mod launch;
mod link;
mod services;
mod stub;

pub use compile::compile;
pub use image::Image;

use sunda_device::{Code, Device};
use sunda_kernel::{Capabilities, Isa, Tables};
use sunda_reason::Reason;

pub static DEVICE: Processor = Processor;

pub struct Processor;

impl Device for Processor {
    fn name(&self) -> &'static str {
        "cpu"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::PROCESSOR
    }

    fn is_tried_by_default(&self) -> bool {
        true
    }

    fn find(&self) -> Result<(), Reason> {
        Isa::of_host().map(drop)
    }

    fn load(&self, object: Vec<u8>, tables: &Tables) -> Result<Box<dyn Code>, Reason> {
        if tables.uses_segments {
            bad_pages::catch_bad_pages()?;
        }
        match Image::load(&object) {
            Ok(image) => Ok(Box::new(image)),
            Err(Error::Memory(cause)) if cause.kind() == std::io::ErrorKind::OutOfMemory => {
                Err(Reason::NoResources(cause.to_string()))
            }
            Err(error) => Err(Reason::load_fault(error)),
        }
    }
}

/// Why an object file cannot be loaded.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the object file is wrong: {0}")]
    Object(#[from] object::Error),
    #[error("the object file needs {0}, which Sunda cannot provide")]
    Link(String),
    #[error("there is no executable memory: {0}")]
    Memory(#[from] std::io::Error),
}
