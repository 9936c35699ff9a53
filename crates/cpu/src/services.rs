//! What lanes ask of the runtime during a pause. Most is done at once, and the rest with the heap free to move.

use crate::launch::lanes;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};
use sunda_host::Host;
use sunda_kernel::{MAX_LANES, Service};

type Operands = [[u64; MAX_LANES]; 4];

/// The rows that hold references when [`serve_entered`] has left some lanes.
pub fn references(service: Service) -> &'static [usize] {
    if service == Service::Store { &[0, 2] } else { &[0] }
}

/// Serves lanes in order, and gives those from the first that must wait for [`serve`] on.
pub fn serve_entered(host: &mut dyn Host, service: Service, operands: &mut Operands, mut asking: u64) -> u64 {
    let [first, second, third, _] = operands;
    if service == Service::Allocate {
        for lane in lanes(asking).filter(|&lane| !host.may_allocate(second[lane], third[lane] as i32)) {
            first[lane] = 0;
            asking &= !(1 << lane);
        }
    }
    let waits = |&lane: &usize| match service {
        Service::Store => !host.try_store(first[lane], second[lane], third[lane]),
        Service::Allocate => host.try_allocate(second[lane], third[lane] as i32).map(|new| first[lane] = new).is_none(),
        _ => true,
    };
    if matches!(service, Service::Load | Service::Store | Service::Allocate) {
        return lanes(asking).find(waits).map_or(0, |lane| asking >> lane << lane);
    }
    atomics(service, operands, asking);
    0
}

/// The references are handles now. Gives the lanes whose result is a new handle.
pub fn serve(host: &mut dyn Host, service: Service, [first, second, third, _]: &mut Operands, left: u64) -> u64 {
    for lane in lanes(left) {
        match service {
            Service::Store => host.store(first[lane], second[lane], third[lane]),
            Service::Allocate => first[lane] = host.allocate(first[lane], third[lane] as i32),
            _ => first[lane] = host.load(first[lane], second[lane]),
        }
    }
    if service == Service::Store { 0 } else { left }
}

/// Lanes that add to one address do so as one, and each gets what it would have got in its turn.
fn atomics(service: Service, [objects, offsets, values, expected]: &mut Operands, mut left: u64) {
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
