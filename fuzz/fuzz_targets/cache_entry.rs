//! A file of the cache, and then its payload as if the seal had matched.
#![no_main]

use sunda_cache::Key;
use sunda_device::Kernel;
use sunda_kernel::Compiled;
use sunda_wire::receive;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert!(Key::of(&[]).unseal(bytes).is_none());
    _ = sunda_cpu::Image::load(bytes);
    let message = [&(bytes.len() as u64).to_le_bytes(), bytes].concat();
    if let Ok(compiled) = receive::<Compiled>(&mut message.as_slice()) {
        _ = Kernel::load(&sunda_cpu::DEVICE, compiled);
    }
});
