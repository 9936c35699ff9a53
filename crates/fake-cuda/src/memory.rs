//! The device's memory. The high bits of an address number its allocation, so it is no address of the host.

use crate::{Error, faults};
use parking_lot::Mutex;
use std::sync::Arc;

const OFFSET_BITS: u32 = 48;
const JUNK: u8 = 0xA5;

static ALL: Mutex<Memory> = Mutex::new(Memory(Vec::new()));

/// The allocations at one time. None goes away while this lives.
#[derive(Clone)]
pub struct Memory(Vec<Option<Arc<Allocation>>>);

struct Allocation(*mut [u8]);

// SAFETY: it is plain bytes. Two streams that share some race, as they would on a GPU.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it came from a box.
        drop(unsafe { Box::from_raw(self.0) });
    }
}

pub fn junk(bytes: usize) -> *mut [u8] {
    Box::into_raw(vec![JUNK; bytes].into_boxed_slice())
}

pub fn allocate(bytes: usize) -> Result<u64, Error> {
    let mut all = ALL.lock();
    let used: usize = all.0.iter().flatten().map(|allocation| allocation.0.len()).sum();
    (bytes > 0).then_some(()).ok_or(Error::InvalidValue)?;
    (used + bytes <= faults::setting("FAKE_CUDA_MEMORY").unwrap_or(4 << 30)).then_some(()).ok_or(Error::OutOfMemory)?;
    all.0.push(Some(Arc::new(Allocation(junk(bytes)))));
    Ok((all.0.len() as u64) << OFFSET_BITS)
}

pub fn free(address: u64) -> Result<(), Error> {
    let (index, offset) = split(address);
    ALL.lock().0.get_mut(index).filter(|_| offset == 0).and_then(Option::take).map(drop).ok_or(Error::InvalidValue)
}

fn split(address: u64) -> (usize, usize) {
    (((address >> OFFSET_BITS) as usize).wrapping_sub(1), address as usize & ((1 << OFFSET_BITS) - 1))
}

impl Memory {
    pub fn now() -> Memory {
        ALL.lock().clone()
    }

    /// Where so many bytes lie in the host's memory.
    pub fn locate(&self, address: u64, bytes: usize) -> Result<*mut u8, Error> {
        let (index, offset) = split(address);
        let allocation =
            self.0.get(index).and_then(Option::as_ref).filter(|allocation| offset + bytes <= allocation.0.len());
        allocation.map(|allocation| allocation.0.cast::<u8>().wrapping_add(offset)).ok_or(Error::IllegalAddress)
    }

    fn aligned(&self, address: u64, bytes: usize) -> Result<*mut u8, Error> {
        address.is_multiple_of(bytes as u64).then_some(()).ok_or(Error::MisalignedAddress)?;
        self.locate(address, bytes)
    }

    pub fn load(&self, address: u64, bytes: usize) -> Result<u64, Error> {
        let mut word = [0; 8];
        // SAFETY: the bytes lie within an allocation.
        word[..bytes].copy_from_slice(unsafe { std::slice::from_raw_parts(self.aligned(address, bytes)?, bytes) });
        Ok(u64::from_le_bytes(word))
    }

    pub fn store(&self, address: u64, bytes: usize, value: u64) -> Result<(), Error> {
        // SAFETY: as above.
        unsafe { self.aligned(address, bytes)?.copy_from(value.to_le_bytes()[..bytes].as_ptr(), bytes) };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stray_accesses_fail() {
        let address = allocate(12).unwrap();
        let memory = Memory::now();
        assert_eq!(memory.store(address + 8, 4, 7).and_then(|()| memory.load(address + 8, 2)), Ok(7));
        assert_eq!(memory.load(address + 8, 8), Err(Error::IllegalAddress));
        assert_eq!(memory.load(address - 4, 4), Err(Error::IllegalAddress));
        assert_eq!(memory.load(address + 2, 4), Err(Error::MisalignedAddress));
        free(address).unwrap();
        assert_eq!(Memory::now().load(address, 4), Err(Error::IllegalAddress));
    }
}
