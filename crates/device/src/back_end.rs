//! A device's part of the compiler's process.

use std::time::Duration;
use sunda_kernel::{Dump, Job, Reply};
use sunda_reason::{Forecast, Reason};

/// Compiles a job to what the device [loads](crate::Device::load).
pub type BackEnd = fn(Job, &dyn Llvm, Dump) -> Reply;

/// LLVM, as the compiler's process lends it to back ends. They write its IR as text, and so need not link it.
pub trait Llvm {
    /// LLVM's name for this machine's processor, and its features.
    fn host_processor(&self) -> (String, String);

    /// Whether the best of kernels would be worth so much. If not, the passes in front of LLVM are spared too.
    fn may_admit(&self, cost: Duration) -> Result<(), Reason>;

    /// Whether a kernel is worth what LLVM would take for it. The error says why not.
    fn admit(&self, forecast: Forecast) -> Result<(), Reason>;

    fn compile(&self, ir: &str, machine: &Machine, dump: Dump) -> Result<Vec<u8>, Reason>;
}

/// What LLVM is to compile for, in its own terms.
pub struct Machine {
    pub triple: &'static str,
    pub processor: String,
    pub features: String,
    pub passes: &'static str,
    pub product: Product,
    /// The name of the assembly's section in a dump.
    pub assembly_name: &'static str,
}

#[derive(Clone, Copy)]
pub enum Product {
    /// A position-independent ELF object.
    Object,
    Assembly,
}
