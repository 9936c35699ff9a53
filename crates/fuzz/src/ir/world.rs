//! The heap on which a random program runs, and what the program has done to it.

use super::program::End;
use fastrand::Rng;
use sunda_ir::interpret::{Heap, Mode};
use sunda_ir::{JavaType, Kind, Output, Place, eval};

/// The types of the rows that each element has. Some rows are short or null, and the first two may be one.
pub const TYPES: [JavaType; ROWS] =
    [JavaType::Int, JavaType::Int, JavaType::Byte, JavaType::Char, JavaType::Long, JavaType::Float, JavaType::Double];
pub const ROWS: usize = 7;
/// Those of the arrays that all elements read.
pub const SHARED: [JavaType; 3] = [JavaType::Int, JavaType::Float, JavaType::Double];

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub mode: Mode,
    pub elements: u64,
    pub seed: u64,
}

pub struct World {
    pub heap: Heap,
    /// A small int, a table for each kind of row, and the shared arrays.
    pub arguments: Vec<u64>,
    rows: Vec<(JavaType, u64)>,
    pub ends: Vec<End>,
}

#[derive(Debug, PartialEq)]
pub struct Effects {
    ends: Vec<End>,
    rows: Vec<Vec<u64>>,
}

/// That of an array of the type is the alias number of its elements.
fn class_of(ty: JavaType) -> u64 {
    Place::Element(ty).alias().into()
}

impl World {
    pub fn new(Shape { mode, elements, seed }: Shape) -> World {
        let (mut heap, mut random, mut rows) =
            (Heap::new(mode, 1 << 17), Rng::with_seed(seed), Vec::<(JavaType, u64)>::new());
        let (mut arguments, rarity) = (vec![random.u64(..22)], [4, 40, u32::MAX][random.usize(..3)]);
        let array = |heap: &mut Heap, random: &mut Rng, ty: JavaType, length: u64| {
            let values: Vec<u64> = (0..length)
                .map(|_| eval::convert(Kind::F64, ty.kind(), (random.f64() * 40.0 - 9.0).to_bits()))
                .collect();
            heap.new_array(class_of(ty), ty, &values)
        };
        for (table, ty) in TYPES.into_iter().enumerate() {
            for element in 0..elements as usize {
                let row = match (random.u32(..rarity), random.u8(..4)) {
                    (0, 0) => 0,
                    (0, _) if table == 1 => rows[element].1,
                    (0, length) => array(&mut heap, &mut random, ty, 5 * u64::from(length)),
                    _ => array(&mut heap, &mut random, ty, 26),
                };
                rows.push((ty, row));
            }
            let own: Vec<u64> = rows[table * elements as usize..].iter().map(|row| row.1).collect();
            arguments.push(heap.new_array(class_of(JavaType::Object), JavaType::Object, &own));
        }
        arguments.extend(SHARED.map(|ty| array(&mut heap, &mut random, ty, 21 * elements + 20)));
        World { heap, arguments, rows, ends: Vec::new() }
    }

    /// Emitted values count by what they reduce to, or else in any order. All NaNs are one value.
    pub fn effects(self, output: Output) -> Effects {
        let emitted = |end: &End| if let End::Emitted(bits) = *end { Some(bits) } else { None };
        let mut ends = self.ends.clone();
        if let Output::Reduce(op, kind) = output {
            ends.retain(|end| emitted(end).is_none());
            ends.extend(
                self.ends.iter().filter_map(emitted).reduce(|x, y| eval::binary(op, kind, x, y)).map(End::Emitted),
            );
        }
        ends.sort_unstable();
        let values = |&(ty, row): &(JavaType, u64)| {
            let is_nan =
                |bits| ty.kind().is_float() && f64::from_bits(eval::convert(ty.kind(), Kind::F64, bits)).is_nan();
            self.heap.elements(ty, row).into_iter().map(|bits| if is_nan(bits) { u64::MAX } else { bits }).collect()
        };
        Effects { ends, rows: self.rows.iter().map(values).collect() }
    }
}

impl Effects {
    /// The first, in words.
    pub fn difference(&self, right: &Effects) -> Option<String> {
        let row = self.rows.iter().zip(&right.rows).enumerate().find(|(_, (ours, right))| ours != right);
        let row = row.map(|(index, (ours, right))| format!("row {index} is {ours:x?}, and should be {right:x?}"));
        row.or((self.ends != right.ends)
            .then(|| format!("the elements ended with {:x?}, and not {:x?}", self.ends, right.ends)))
    }
}
