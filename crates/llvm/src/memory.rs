//! Loads and stores in the heap, and the buffer of ordered values.

use crate::emit::Emitter;
use crate::text::{I8, I32, I64, Scalar, Text, Val};
use std::mem::offset_of;
use sunda_ir::{LoadCheck, Stamp, alias};
use sunda_kernel::{Context, Isa, Service};
use sunda_lanes::{Address, Pattern, Pause, Var};

const LEAST_PAGE_BYTES: i64 = 4096;

/// How a value lies in memory.
fn stored(stamp: Stamp) -> Scalar {
    if stamp.kind().is_float() { Scalar::of(stamp.kind()) } else { Scalar::Int(stamp.size_in_bytes() * 8) }
}

/// Only AVX-512 masks all loads and stores at no cost. Elsewhere a test for a full vector pays.
fn put(text: &mut Text, isa: Isa, value: &Val, pointer: &Val, mask: &Val) {
    if isa == Isa::Avx512 || pointer.ty.lanes.is_some() {
        return text.masked_store(value, pointer, mask);
    }
    let is_full = text.all(mask);
    text.one_of(&is_full, |text| text.store(value, pointer), |text| text.masked_store(value, pointer, mask));
}

/// Where the processor has no masked load, LLVM branches for each lane. But a vector cannot fault if it lies within the page of
/// a lane that is on.
fn can_load_whole(text: &mut Text, scalar: Scalar, pointer: &Val, mask: &Val) -> Val {
    let bytes = i64::from(mask.ty.lanes.unwrap_or(1) * scalar.bits() / 8);
    let address = text.cast("ptrtoint", pointer, I64);
    let offset = text.with("and", &address, LEAST_PAGE_BYTES - 1);
    let is_in_one_page = text.test_with("icmp ule", &offset, LEAST_PAGE_BYTES - bytes);
    let [has_any, is_full] = [text.any(mask), text.all(mask)];
    let is_in_known_page = text.binary("and", &is_in_one_page, &has_any);
    text.binary("or", &is_full, &is_in_known_page)
}

fn fetch(text: &mut Text, isa: Isa, scalar: Scalar, pointer: &Val, mask: Option<&Val>) -> Val {
    let Some(mask) = mask else { return text.load(scalar.one(), pointer) };
    if pointer.ty.lanes.is_none() && (isa == Isa::Neon || (isa == Isa::Avx2 && scalar.bits() < 32)) {
        let is_safe = can_load_whole(text, scalar, pointer, mask);
        let whole = |text: &mut Text| {
            let all = text.load(mask.ty.with(scalar), pointer);
            text.select(mask, &all, &all.ty.constant(0))
        };
        return text.either(&is_safe, whole, |text| text.masked_load(scalar, pointer, mask));
    }
    if pointer.ty.lanes.is_none() || scalar.bits() >= 32 {
        return text.masked_load(scalar, pointer, mask);
    }
    // Only words can be gathered. The one that ends with the value lies inside the object, since it has a header.
    let unused = 32 - i64::from(scalar.bits());
    let start = text.offset(pointer, (-unused / 8) as usize);
    let word = text.masked_load(I32, &start, mask);
    let value = text.with("lshr", &word, unused);
    text.cast("trunc", &value, scalar)
}

/// Puts zeros between the lanes, and behind them up to a power of two.
fn space_out(text: &mut Text, x: &Val, step: i64) -> Val {
    let lanes = x.ty.lanes.unwrap_or(1);
    let wider = (lanes * step as u32).next_power_of_two();
    let zero = i64::from(lanes);
    let from = I32.times(wider).each(|lane| if lane % step == 0 { zero.min(lane / step) } else { zero });
    text.give(x.ty.scalar.times(wider), format_args!("shufflevector {x}, {}, {from}", x.ty.constant(0)))
}

impl Emitter<'_> {
    /// One pointer, unless lanes go to scattered places.
    pub fn pointer(&mut self, address: &Address) -> Val {
        let index = address.index.map(|index| self.get(index));
        self.pointer_at(address, index.as_ref())
    }

    fn pointer_at(&mut self, address: &Address, index: Option<&Val>) -> Val {
        // The index is the address itself. As an offset from null it would point to nothing, for LLVM.
        if let (alias::NATIVE, Some(index)) = (address.access.alias, index) {
            return self.text.cast("inttoptr", index, Scalar::Ptr);
        }
        let object = self.get(address.object);
        let object = self.text.cast("inttoptr", &object, Scalar::Ptr);
        let first = self.text.offset(&object, address.access.offset as usize);
        let Some(index) = index else { return first };
        self.text.index(if index.ty.scalar == I64 { I8 } else { stored(address.access.stamp) }, &first, index)
    }

    /// Whether the lanes that are on go to consecutive elements this time, and lane 0's pointer.
    fn try_consecutive(&mut self, address: &Address, mask: &Val) -> Option<(Val, Val)> {
        let Pattern::LikelyConsecutive { varying, uniform } = address.pattern else { return None };
        let index = self.vector(varying);
        let uniform = self.get(uniform);
        let first = self.text.give(I32.one(), format_args!("extractelement {index}, i32 0"));
        let spread = self.text.spread(&first, index.ty.lanes);
        let offsets = self.text.binary("sub", &index, &index.ty.each(|lane| lane));
        let differs = self.text.test("icmp ne", &offsets, &spread);
        let strays = self.text.binary("and", &differs, mask);
        let strays = self.text.bits(&strays);
        let first = self.text.binary("add", &first, &uniform);
        Some((self.text.test_with("icmp eq", &strays, 0), self.pointer_at(address, Some(&first))))
    }

    /// For lanes that go to every few elements: lane 0's pointer, a mask of all the elements from there on, and the
    /// step.
    fn strided(&mut self, address: &Address, mask: &Val) -> Option<(Val, Val, i64)> {
        let (Pattern::Strided { first, step }, Isa::Avx512) = (address.pattern, self.isa) else { return None };
        let first = self.get(first);
        Some((self.pointer_at(address, Some(&first)), space_out(&mut self.text, mask, step.into()), step.into()))
    }

    /// Whether the address is that of one scratch word of all lanes. Those that are off may then touch theirs too,
    /// which lets the processor forward a store to the next load.
    fn is_whole_row(&self, address: &Address) -> bool {
        address.is_consecutive() && address.access.arena().is_some() && self.program.across_elements
    }

    pub fn read(&mut self, result: Var, address: &Address, mask: Var, pause: Option<&Pause>) {
        let isa = self.isa;
        let stamp = address.access.stamp;
        let pointer = self.pointer(address);
        if self.is_whole_row(address) {
            let row = self.text.load(self.type_of(result), &pointer);
            return self.set(result, &row);
        }
        self.prefetch(address, &pointer);
        let mask = (address.is_consecutive() || pointer.ty.lanes.is_some()).then(|| self.vector(mask));
        let fetch = |pointer: &Val, text: &mut Text| match &mask {
            Some(mask) if address.access.alias == alias::NATIVE => text.masked_load(stored(stamp), pointer, mask),
            mask => fetch(text, isa, stored(stamp), pointer, mask.as_ref()),
        };
        let raw = match mask.as_ref().and_then(|mask| self.try_consecutive(address, mask)) {
            None if let Some(mask) = &mask
                && let Some((first, wider, step)) = self.strided(address, mask) =>
            {
                let all = self.text.masked_load(stored(stamp), &first, &wider);
                let own = mask.ty.with(I32).each(|lane| lane * step);
                self.text.give(mask.ty.with(stored(stamp)), format_args!("shufflevector {all}, {all}, {own}"))
            }
            Some((holds, first)) => self.text.either(&holds, |text| fetch(&first, text), |text| fetch(&pointer, text)),
            None => fetch(&pointer, &mut self.text),
        };
        let mut value = match stamp {
            Stamp::Int { lo, .. } if lo < 0 => self.text.cast("sext", &raw, Scalar::of(stamp.kind())),
            _ => self.text.cast("zext", &raw, self.type_of(result).scalar),
        };
        if let (Stamp::NarrowRef, Some(refs)) = (stamp, self.layout.narrow_refs) {
            value = self.text.with("shl", &value, refs.shift.into());
            if refs.base != 0 {
                let is_null = self.text.test_with("icmp eq", &raw, 0);
                let based = self.text.with("add", &value, refs.base as i64);
                value = self.text.select(&is_null, &value, &based);
            }
        }
        let Some(pause) = pause else { return self.set(result, &value) };
        let (value, is_bad) = self.check_reference(value);
        self.set(result, &value);
        let is_bad = self.text.any(&is_bad);
        self.rarely(&is_bad, |this| this.reload(result, address, mask.as_ref(), pause));
    }

    /// The address that a loaded reference stands for, and whether the collector must see it first.
    fn check_reference(&mut self, value: Val) -> (Val, Val) {
        let LoadCheck::Regions { size_shift, state_offset, moving } = self.layout.load_check else {
            let [bad_bits, shift] = [offset_of!(Context, bad_bits), offset_of!(Context, load_shift)].map(|offset| {
                let word = self.context_word(offset);
                self.text.spread(&word, value.ty.lanes)
            });
            let bad = self.text.binary("and", &value, &bad_bits);
            return (self.text.binary("lshr", &value, &shift), self.text.test_with("icmp ne", &bad, 0));
        };
        let vector = self.text.spread(&value, value.ty.lanes.or(Some(1)));
        let is_object = self.text.test_with("icmp ne", &vector, 0);
        let regions = self.context_pointer(offset_of!(Context, regions));
        let number = self.text.with("lshr", &vector, size_shift.into());
        let entry = self.text.index(I64, &regions, &number);
        let region = self.text.masked_load(Scalar::Ptr, &entry, &is_object);
        let state = self.text.offset(&region, state_offset as usize);
        let state = self.text.masked_load(I32, &state, &is_object);
        let [first, second] = moving.map(|moving| self.text.test_with("icmp eq", &state, moving.into()));
        (value, self.text.binary("or", &first, &second))
    }

    /// Has the VM load the references of all lanes: those that passed the check could move during the pause.
    fn reload(&mut self, result: Var, address: &Address, mask: Option<&Val>, pause: &Pause) {
        let ty = mask.map_or(I64.one(), |mask| mask.ty.with(I64));
        let mut offset = ty.constant(address.access.offset.into());
        if let Some(index) = address.index {
            let index = self.get_as(index, ty.lanes);
            let mut index = self.text.cast("sext", &index, I64);
            if address.is_consecutive() {
                index = self.text.binary("add", &index, &ty.each(|lane| lane));
            }
            let bytes = self.text.with("mul", &index, address.access.stamp.size_in_bytes().into());
            offset = self.text.binary("add", &offset, &bytes);
        }
        let object = self.get_as(address.object, ty.lanes);
        let value = self.serve(Service::Load, &[object, offset], mask, pause, ty);
        self.set(result, &value);
    }

    pub fn write(&mut self, address: &Address, value: Var, mask: Var) {
        let scalar = stored(address.access.stamp);
        let pointer = self.pointer(address);
        let value = self.get(value);
        let value = self.text.cast("trunc", &value, scalar);
        let mask = self.vector(mask);
        let lanes = self.program.lanes;
        if address.is_consecutive() || pointer.ty.lanes.is_some() {
            let value = self.text.spread(&value, Some(lanes));
            if self.is_whole_row(address) {
                let old = self.text.load(value.ty, &pointer);
                let row = self.text.select(&mask, &value, &old);
                return self.text.store(&row, &pointer);
            }
            if let Some((first, wider, step)) = self.strided(address, &mask) {
                let all = space_out(&mut self.text, &value, step);
                return self.text.masked_store(&all, &first, &wider);
            }
            let Some((holds, first)) = self.try_consecutive(address, &mask) else {
                return put(&mut self.text, self.isa, &value, &pointer, &mask);
            };
            let store = |pointer: &Val, text: &mut Text| put(text, self.isa, &value, pointer, &mask);
            return self.text.one_of(&holds, |text| store(&first, text), |text| store(&pointer, text));
        }
        // One address takes the value of the highest lane that is on.
        let value = self.text.spread(&value, Some(lanes));
        let bits = self.text.bits(&mask);
        let padded = self.text.with("or", &bits, 1);
        let zeros = self.text.intrinsic("ctlz", &[&padded, &Scalar::Int(1).one().constant(0)]);
        let highest = self.text.with("xor", &zeros, 63);
        let value = self.text.give(scalar.one(), format_args!("extractelement {value}, {highest}"));
        let any = self.text.any(&mask);
        self.only_if(&any, Some(false), |this| this.text.store(&value, &pointer));
    }

    pub fn append(&mut self, value: Var, mask: Var, at: Var) {
        let value = self.vector(value);
        let mask = self.vector(mask);
        let at = self.get(at);
        let buffer = self.context_pointer(offset_of!(Context, buffer));
        let pointer = self.text.index(value.ty.scalar, &buffer, &at);
        self.text.store(&value, &pointer);
        let off = self.text.with("xor", &mask, 1);
        let has_gaps = self.text.any(&off);
        self.only_if(&has_gaps, None, |this| pack(&mut this.text, &value, &mask, pointer));
    }
}

/// Stores the lanes that are on side by side, one register at a time: LLVM 22 joins the halves of a longer vector with
/// an aligned store to an address that is not.
fn pack(text: &mut Text, value: &Val, mask: &Val, mut pointer: Val) {
    let lanes = value.ty.lanes.unwrap_or(1);
    let part_lanes = lanes.min(512 / value.ty.scalar.bits());
    for first in (0..lanes).step_by(part_lanes as usize) {
        let from = I32.times(part_lanes).each(|lane| i64::from(first) + lane);
        let [part, on] = [value, mask]
            .map(|x| text.give(x.ty.scalar.times(part_lanes), format_args!("shufflevector {x}, {x}, {from}")));
        // Nothing reads what lies behind the packed values. LLVM 22 cannot fill that with doubles on AVX2.
        let rest = Val { ty: part.ty, name: "undef".into() };
        let packed = text.intrinsic("experimental.vector.compress", &[&part, &on, &rest]);
        text.store(&packed, &pointer);
        let bits = text.bits(&on);
        let count = text.intrinsic("ctpop", &[&bits]);
        pointer = text.index(value.ty.scalar, &pointer, &count);
    }
}
