//! The list of devices. Nothing else outside a device's own crate names it.
#![forbid(unsafe_code)]

pub use sunda_device::Settings;

use std::fmt;
use std::ops::Deref;
use sunda_device::{BackEnd, Device};

/// Two tables, so that a program which never compiles is linked without the back ends.
macro_rules! devices {
    ($($name:ident),*) => {
        static DEVICES: &[&dyn Device] = &[$(&$name::DEVICE),*];
        static BACK_ENDS: &[BackEnd] = &[$($name::compile),*];
    };
}

// The processor comes first.
devices![sunda_cpu, sunda_cuda, sunda_opencl, sunda_hsail];

/// One of the devices.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target(usize);

impl Target {
    /// The device that every machine has, and that alone can take up an element in its middle.
    pub const PROCESSOR: Target = Target(0);

    pub fn all() -> impl Iterator<Item = Target> {
        (0..DEVICES.len()).map(Target)
    }

    pub fn named(name: &str) -> Option<Target> {
        Target::all().find(|target| target.name() == name)
    }

    pub fn back_end(self) -> BackEnd {
        BACK_ENDS[self.0]
    }
}

impl Deref for Target {
    type Target = dyn Device;

    fn deref(&self) -> &(dyn Device + 'static) {
        DEVICES[self.0]
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::Target;

    #[test]
    fn each_is_found_by_its_name_and_only_the_processor_is_on_javas_threads() {
        for target in Target::all() {
            assert_eq!(Target::named(target.name()), Some(target));
            assert_eq!(target.capabilities().on_java_thread, target == Target::PROCESSOR);
        }
    }
}
