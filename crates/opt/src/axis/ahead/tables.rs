//! A store and a load that both go from row to row, as `out[j][i]` and `points[j][k]` do along `j`. They cannot meet if
//! the two arrays of rows have no row in common, which is checked in front of the loop.

use crate::checks;
use crate::numbering::stored_in;
use sunda_analysis::{MemoryAccess, Nest};
use sunda_ir::{Function, JavaType, Kind, Loop, Op, Pair, Place, Stamp, Value};

const ROW: Place = Place::Element(JavaType::Object);

pub(super) struct Tables {
    /// They are fixed for the loop, and not null.
    arrays: [Value; 2],
    /// The accesses that the check keeps apart.
    pairs: Vec<Pair>,
}

impl Tables {
    pub fn of(func: &Function, nest: &Nest, id: Loop, accesses: [&MemoryAccess; 2], failed: &[Pair]) -> Option<Tables> {
        let table_of = |access: &MemoryAccess| {
            let is_on_heap = matches!(func[access.inst].op, Op::Load(place) | Op::Store(place) if is_in_object(place));
            let table = *func[access.base].args.first().filter(|_| func[access.base].op == Op::Load(ROW))?;
            (is_on_heap && nest.is_invariant(id, table) && !nest.is_invariant(id, access.base)).then_some(table)
        };
        let arrays = [table_of(accesses[0])?, table_of(accesses[1])?];
        let pair = func.pair_of(accesses[0].inst, accesses[1].inst);
        let can_hold = func.unrefined(arrays[0]) != func.unrefined(arrays[1]) && !failed.contains(&pair);
        let keeps_rows = !stored_in(func, &nest[id].blocks).contains(&ROW.alias());
        (can_hold && keeps_rows).then(|| Tables { arrays, pairs: vec![pair] })
    }

    pub fn add_to(self, all: &mut Vec<Tables>) {
        match all.iter_mut().find(|other| other.arrays == self.arrays) {
            Some(same) => self.pairs.into_iter().for_each(|pair| checks::add_pair(&mut same.pairs, pair)),
            None => all.push(self),
        }
    }

    pub fn insert_check(self, func: &mut Function, nest: &Nest, id: Loop) {
        let preheader = nest[id].preheader;
        let holds = func.append(preheader, Op::Disjoint, &self.arrays, Stamp::any(Kind::Bool));
        checks::append_guard(func, preheader, holds, self.pairs, func[nest[id].header].entry_state);
    }
}

/// Two objects may stand for the same native memory.
fn is_in_object(place: Place) -> bool {
    matches!(place, Place::Element(_) | Place::Field { .. })
}
