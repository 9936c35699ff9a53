//! What the steps of a [`Trace`] need beyond Java's arithmetic: its table, and the processor's rough reciprocal.

use crate::emit::Emitter;
use crate::text::{I8, I32, I64, Scalar, Type, Val};
use sunda_ir::{Lookup, Trace};
use sunda_kernel::Isa;

/// The floats that `vrcpps` takes. AVX-512's own estimate gives other bits.
const ESTIMATED_AT_ONCE: u32 = 8;

/// The definition of the global that holds its table.
pub(crate) fn table(trace: &Trace) -> String {
    let bytes: String = trace.table.iter().map(|byte| format!("\\{byte:02X}")).collect();
    format!("@{} = private constant [{} x i8] c\"{bytes}\", align 64\n", trace.function, trace.table.len())
}

impl Emitter<'_> {
    /// Each lane loads both doubles, which is faster than even one gather. LLVM shares the loads with the other lookup.
    pub fn look_up(&mut self, lookup: Lookup, offsets: &Val) -> Val {
        let table = Val { ty: Scalar::Ptr.one(), name: format!("@{}", lookup.function) };
        let table = self.text.offset(&table, lookup.start as usize);
        let nth = i64::from(lookup.is_second);
        let Some(lanes) = offsets.ty.lanes else {
            let pair = self.pair_at(&table, offsets);
            return self.text.give(Scalar::Double.one(), format_args!("extractelement {pair}, i32 {nth}"));
        };
        // With the even lanes' pairs in one vector and the odd ones' in another, each shuffle stays within 128 bits.
        let [even, odd] = [0, 1].map(|first| {
            let pair = |lane: u32| {
                let offset = self.text.give(I32.one(), format_args!("extractelement {offsets}, i32 {}", lane % lanes));
                self.pair_at(&table, &offset)
            };
            let pairs = (first..lanes.max(2)).step_by(2).map(pair).collect();
            self.text.join(pairs)
        });
        let from = I32.times(lanes).each(|lane| lane - lane % 2 + nth + lane % 2 * i64::from(lanes));
        self.text.give(Scalar::Double.times(lanes), format_args!("shufflevector {even}, {odd}, {from}"))
    }

    fn pair_at(&mut self, table: &Val, offset: &Val) -> Val {
        let offset = self.text.cast("zext", offset, I64);
        let pointer = self.text.index(I8, table, &offset);
        self.text.load(Scalar::Double.times(2), &pointer)
    }

    pub fn rough_reciprocal(&mut self, x: &Val) -> Val {
        if self.isa == Isa::Neon {
            return self.text.binary("fdiv", &x.ty.constant(1f32.to_bits().into()), x);
        }
        let lanes = x.ty.lanes.unwrap_or(1);
        let all = self.text.spread(x, Some(lanes));
        let estimate = |first: u32| {
            let part = self.lanes_of(&all, ESTIMATED_AT_ONCE, |lane| (i64::from(first) + lane) % i64::from(lanes));
            self.text.call("x86.avx.rcp.ps.256", part.ty, &[&part])
        };
        let parts = (0..lanes).step_by(ESTIMATED_AT_ONCE as usize).map(estimate).collect();
        let joined = self.text.join(parts);
        match x.ty.lanes {
            Some(lanes) => self.lanes_of(&joined, lanes, |lane| lane),
            None => self.text.give(x.ty, format_args!("extractelement {joined}, i32 0")),
        }
    }

    fn lanes_of(&mut self, x: &Val, count: u32, from: impl Fn(i64) -> i64) -> Val {
        let (ty, from) = (Type { lanes: Some(count), ..x.ty }, I32.times(count).each(from));
        self.text.give(ty, format_args!("shufflevector {x}, {} poison, {from}", x.ty))
    }
}
