//! What lanes ask of the runtime during a pause. Most is done at once, and the rest with the heap free to move.

use crate::disjoint::are_disjoint;
use crate::launch::lanes;
use std::sync::atomic::Ordering::{Release, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64, fence};
use sunda_host::{Handle, Host};
use sunda_ir::Layout;
use sunda_kernel::{MAX_LANES, Service};

type Operands = [[u64; MAX_LANES]; 4];

/// The rows that hold references when [`serve_entered`] has left some lanes.
pub fn references(service: Service) -> &'static [usize] {
    if service == Service::Store { &[0, 2] } else { &[0] }
}

/// Serves lanes in order, and gives those from the first that must wait for [`serve`] on.
///
/// # Safety
/// The thread must have entered, and the operands must be as a kernel has left them for this service.
pub unsafe fn serve_entered(
    host: &mut dyn Host,
    layout: &Layout,
    service: Service,
    operands: &mut Operands,
    mut asking: u64,
) -> u64 {
    let [first, second, third, _] = operands;
    if matches!(service, Service::Disjoint | Service::Distinct) {
        for lane in lanes(asking) {
            let arrays = &[first[lane], second[lane]][..if service == Service::Disjoint { 2 } else { 1 }];
            // SAFETY: the kernel has checked that they are arrays of references, and the collector needs no load barrier.
            first[lane] = unsafe { are_disjoint(layout, arrays) }.into();
        }
        return 0;
    }
    if service == Service::Allocate {
        // SAFETY: a kernel names only classes that are pinned.
        for lane in lanes(asking).filter(|&lane| !unsafe { host.may_allocate(second[lane], third[lane] as i32) }) {
            first[lane] = 0;
            asking &= !(1 << lane);
        }
    }
    if service == Service::Store {
        // Only this service publishes an object. Another thread that gets the reference must see its header, its zeros and its final
        // fields, for which HotSpot has a store-store barrier behind each allocation and constructor. On x86-64 this is no instruction.
        fence(Release);
    }
    // SAFETY: the kernel has checked the places that it stores to, and its classes are initialized.
    let waits = |&lane: &usize| unsafe {
        match service {
            Service::Store => !host.try_store(first[lane], second[lane], third[lane]),
            Service::Allocate => {
                host.try_allocate(second[lane], third[lane] as i32).map(|new| first[lane] = new).is_none()
            }
            _ => true,
        }
    };
    if matches!(service, Service::Load | Service::Store | Service::Allocate) {
        return lanes(asking).find(waits).map_or(0, |lane| asking >> lane << lane);
    }
    // SAFETY: the caller vouches for the operands.
    unsafe { atomics(service, operands, asking) };
    0
}

/// Gives the lanes whose result is a new handle.
///
/// # Safety
/// The thread must have left. The operands must be a kernel's, with handles in the rows of [`references`].
pub unsafe fn serve(host: &mut dyn Host, service: Service, [first, second, third, _]: &mut Operands, left: u64) -> u64 {
    for lane in lanes(left) {
        // SAFETY: the caller vouches for the handles, and the kernel has checked its places.
        unsafe {
            let object = Handle::from_raw(first[lane]);
            match service {
                Service::Store => host.store(object, second[lane], Handle::from_raw(third[lane])),
                Service::Allocate => first[lane] = host.allocate(object, third[lane] as i32).raw(),
                _ => first[lane] = host.load(object, second[lane]).raw(),
            }
        }
    }
    if service == Service::Store { 0 } else { left }
}

/// Lanes that add to one address do so as one, and each gets what it would have got in its turn.
///
/// # Safety
/// As for [`serve_entered`].
unsafe fn atomics(service: Service, [objects, offsets, values, expected]: &mut Operands, mut left: u64) {
    let adds = matches!(service, Service::AddInt | Service::AddLong);
    while let Some(lowest) = lanes(left).next() {
        let address = |lane: usize| objects[lane] + offsets[lane];
        let others = lanes(left).filter(|&lane| adds && address(lane) == address(lowest));
        let group = others.fold(1 << lowest, |group, lane| group | 1 << lane);
        let value = lanes(group).fold(0, |sum: u64, lane| sum.wrapping_add(values[lane]));
        let (at, expected) = (address(lowest), expected[lowest]);
        // SAFETY: the kernel has checked that the object has such a value there, and the thread has entered.
        let mut old = unsafe {
            let (int, long) = (|| AtomicU32::from_ptr(at as _), || AtomicU64::from_ptr(at as _));
            match service {
                Service::AddInt if value == 0 => int().load(SeqCst).into(),
                Service::AddLong if value == 0 => long().load(SeqCst),
                Service::AddInt => int().fetch_add(value as u32, SeqCst).into(),
                Service::AddLong => long().fetch_add(value, SeqCst),
                Service::SwapInt => int()
                    .compare_exchange(expected as u32, value as u32, SeqCst, SeqCst)
                    .unwrap_or_else(|old| old)
                    .into(),
                _ => long().compare_exchange(expected, value, SeqCst, SeqCst).unwrap_or_else(|old| old),
            }
        };
        for lane in lanes(group) {
            (objects[lane], old) = (old, old.wrapping_add(values[lane]));
        }
        left &= !group;
    }
}
