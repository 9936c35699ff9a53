//! Accesses that go from row to row, as `out[j][i]` and `points[j][k]` do along `j`. A *table* is an array of rows. Two such
//! accesses cannot meet if their tables have no row in common, which is checked in front of the loop.

use crate::checks;
use crate::numbering::stored_in;
use sunda_analysis::{MemoryAccess, Nest};
use sunda_ir::{Block, Function, JavaType, Kind, Loop, Op, Pair, Place, Stamp, State, Value};

const ROW: Place = Place::Element(JavaType::Object);

/// A check of tables, which are fixed for the loop and not null.
pub(crate) struct Tables {
    /// Two that must share no row, or one that must have no row twice.
    arrays: Vec<Value>,
    /// What is blamed if it fails.
    pairs: Vec<Pair>,
}

/// The table and the index from which the access has its object, if that changes in the loop and the table does not.
fn row_of(func: &Function, nest: &Nest, id: Loop, access: &MemoryAccess) -> Option<[Value; 2]> {
    // Two objects may stand for the same native memory.
    let (Op::Load(Place::Element(_) | Place::Field { .. }) | Op::Store(Place::Element(_) | Place::Field { .. })) =
        func[access.inst].op
    else {
        return None;
    };
    let (Op::Load(ROW), &[table, index]) = (func[access.base].op, &func[access.base].args[..]) else { return None };
    let is_fixed = nest.is_invariant(id, table) && !stored_in(func, &nest[id].blocks).contains(&ROW.alias());
    (is_fixed && !nest.is_invariant(id, access.base)).then_some([table, index])
}

impl Tables {
    /// That which keeps the two accesses apart in all iterations.
    pub fn apart(func: &Function, nest: &Nest, id: Loop, accesses: [&MemoryAccess; 2], blamed: Pair) -> Option<Tables> {
        let [[one, _], [other, _]] = [row_of(func, nest, id, accesses[0])?, row_of(func, nest, id, accesses[1])?];
        (func.unrefined(one) != func.unrefined(other)).then(|| Tables { arrays: vec![one, other], pairs: vec![blamed] })
    }

    /// That which gives the access another object in each iteration.
    pub fn distinct(func: &Function, nest: &Nest, id: Loop, access: &MemoryAccess, blamed: Pair) -> Option<Tables> {
        let [table, index] = row_of(func, nest, id, access)?;
        let index = nest.progression(func, id, func.unrefined(index)).filter(|index| index.is_exact())?;
        (index.stride.as_constant()?.abs() == 1).then(|| Tables { arrays: vec![table], pairs: vec![blamed] })
    }

    /// Whether the check holds for all of a loop around the one that it was made for.
    pub fn is_fixed_for(&self, func: &Function, nest: &Nest, id: Loop) -> bool {
        self.arrays.iter().all(|&table| nest.is_invariant(id, table))
            && !stored_in(func, &nest[id].blocks).contains(&ROW.alias())
    }

    pub fn add_to(self, all: &mut Vec<Tables>) {
        match all.iter_mut().find(|other| other.arrays == self.arrays) {
            Some(same) => self.pairs.into_iter().for_each(|pair| checks::add_pair(&mut same.pairs, pair)),
            None => all.push(self),
        }
    }

    /// At the end of a block that the loop's preheader dominates.
    pub fn insert_check(self, func: &mut Function, block: Block, state: Option<State>) {
        let holds = func.append(block, Op::Disjoint, &self.arrays, Stamp::any(Kind::Bool));
        checks::append_guard(func, block, holds, self.pairs, state);
    }
}
