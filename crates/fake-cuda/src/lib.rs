//! For tests only: a stand-in for NVIDIA's `libcuda.so.1`, written from the manuals of the driver API and the PTX ISA.
//!
//! It is as unforgiving as a GPU may be. Its memory is apart from the host's, starts as junk, and is checked for bounds
//! and alignment. Work on a stream happens only when someone waits for it. Warps run in lockstep, and in shuffled
//! order. PTX that it does not know is rejected. `docs/gpu.md` lists the variables that inject faults.

mod arithmetic;
mod driver;
mod exit;
mod faults;
mod memory;
mod parse;
mod types;
mod warp;

/// The driver API's `CUresult`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE", prefix = "CUDA_ERROR_", suffix = "\0")]
#[repr(u32)]
enum Error {
    InvalidValue = 1,
    OutOfMemory = 2,
    DeviceUnavailable = 46,
    NoDevice = 100,
    InvalidContext = 201,
    InvalidPtx = 218,
    NotFound = 500,
    NotReady = 600,
    IllegalAddress = 700,
    LaunchTimeout = 702,
    MisalignedAddress = 716,
    LaunchFailed = 719,
}
