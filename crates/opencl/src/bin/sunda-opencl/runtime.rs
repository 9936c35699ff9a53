//! The devices of all installed runtimes, and one that is open.

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{
    CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, Device,
};
use opencl3::error_codes::{CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, ClError};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::platform::{Platform, get_platforms};
use opencl3::program::Program;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use sunda_opencl::protocol::{Answer, ENTRY, Failure, Model};

const NVIDIA: u32 = 0x10DE;
/// About how many work-items each unit of a GPU keeps under way.
const ITEMS_OF_UNIT: u32 = 1024;
/// Of a compiler's messages, so many characters go into a report.
const MAX_LOG: usize = 300;

pub struct Runtime {
    pub device: Device,
    context: Context,
    pub queue: CommandQueue,
    pub kernels: Mutex<HashMap<u64, Kernel>>,
    loaded: AtomicU64,
    /// Whether it has failed the probe of joins. Kernels that could meet that fault then run item by item.
    pub is_wary: bool,
}

/// Names the call in its error.
pub fn failed(name: &'static str) -> impl Fn(ClError) -> Failure {
    move |error| match error.0 {
        CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY | CL_INVALID_BUFFER_SIZE => Failure::NoMemory,
        _ => Failure::Call { name: name.into(), answer: error.to_string() },
    }
}

/// Those that can run a kernel of Sunda's at all. Its addresses are little-endian and have 64 bits.
pub fn devices() -> Vec<(Device, Model)> {
    let describe = |platform: &Platform, device: Device| {
        let kind = device.dev_type().ok()?;
        let is_gpu = kind & CL_DEVICE_TYPE_GPU != 0 && kind & CL_DEVICE_TYPE_CPU == 0;
        let model = Model {
            name: format!("{} ({})", device.name().ok()?.trim(), platform.name().ok()?.trim()),
            is_gpu,
            is_nvidias: device.vendor_id().ok()? == NVIDIA,
            threads: device.max_compute_units().ok()? * if is_gpu { ITEMS_OF_UNIT } else { 64 },
        };
        let is_usable = device.available().ok()? && device.compiler_available().ok()? && device.endian_little().ok()?;
        (is_usable && device.address_bits().ok()? == 64).then_some((device, model))
    };
    let of_platform = |platform: Platform| {
        let ids = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default();
        ids.into_iter().filter_map(move |id| describe(&platform, Device::new(id)))
    };
    get_platforms().unwrap_or_default().into_iter().flat_map(of_platform).collect()
}

impl Runtime {
    pub fn open(device: Device) -> Answer<Runtime> {
        let context = Context::from_device(&device).map_err(failed("clCreateContext"))?;
        let queue = CommandQueue::create_default(&context, 0).map_err(failed("clCreateCommandQueue"))?;
        Ok(Runtime { device, context, queue, kernels: Mutex::default(), loaded: 0.into(), is_wary: false })
    }

    pub fn build(&self, source: &str) -> Answer<Kernel> {
        // A device that does not offer the option must refuse it. It may still round correctly, which the probe finds out.
        let can_round = self.device.single_fp_config().is_ok_and(|it| it & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0);
        let mut options = String::from(if can_round { "-w -cl-fp32-correctly-rounded-divide-sqrt" } else { "-w" });
        options.extend(self.items_in_two_vectors().map(|items| format!(" -DTWO_VECTORS={items}")));
        // A kernel that says it is written with vectors is not vectorized again.
        options.extend(self.is_wary.then_some(" -DWARY=__attribute__((vec_type_hint(uint4)))"));
        let program =
            Program::create_and_build_from_source(&self.context, source, &options).map_err(|log| Failure::Call {
                name: "clBuildProgram".into(),
                answer: log.replace('\n', " ").chars().take(MAX_LOG).collect(),
            })?;
        Kernel::create(&program, ENTRY).map_err(failed("clCreateKernel"))
    }

    /// For a processor whose runtime lets a kernel choose how many items run side by side.
    fn items_in_two_vectors(&self) -> Option<u32> {
        let is_processor = self.device.dev_type().ok()? & CL_DEVICE_TYPE_CPU != 0;
        let can_choose = self.device.extensions().ok()?.contains("cl_intel_required_subgroup_size");
        // Such runtimes offer the powers of two from 4 to 64.
        let items = 2 * self.device.native_vector_width_float().ok()?;
        (is_processor && can_choose && (4..=64).contains(&items)).then_some(items)
    }

    /// Gives the kernel's number.
    pub fn load(&self, source: &str) -> Answer<u64> {
        let (kernel, number) = (self.build(source)?, self.loaded.fetch_add(1, Relaxed));
        self.kernels.lock().insert(number, kernel);
        Ok(number)
    }

    pub fn allocate(&self, bytes: usize) -> Answer<Buffer<u8>> {
        // SAFETY: no memory of the host's is named.
        unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, bytes, std::ptr::null_mut()) }
            .map_err(failed("clCreateBuffer"))
    }
}
