//! The heap on which a random program runs, and what the program has done to it.

use super::program::{End, Local, VIEW_BYTES};
use fastrand::Rng;
use sunda_ir::interpret::{Heap, Mode};
use sunda_ir::{JavaType, Kind, Output, Place, eval};

/// The types of the rows that each element has. Some rows are short or null, and the first two may be one.
pub const TYPES: [JavaType; ROWS] =
    [JavaType::Int, JavaType::Int, JavaType::Byte, JavaType::Char, JavaType::Long, JavaType::Float, JavaType::Double];
pub const ROWS: usize = 7;
/// Those of the arrays that all elements read.
pub const SHARED: [JavaType; 3] = [JavaType::Int, JavaType::Float, JavaType::Double];
/// Each of two flat arrays of ints has room for a slice of this length for each element. They may be one.
pub const SLICE: u64 = 32 + MAX_BOUND;
const MAX_BOUND: u64 = 21;
/// Each element has so much native memory for each of its two views. The second may lie over the first instead.
const NATIVE_BYTES: u64 = VIEW_BYTES + 48;

/// The locals in which a program finds its arguments, behind the element's index and a small int.
pub const FIRST_TABLE: Local = 2;
pub const FIRST_SHARED: Local = FIRST_TABLE + ROWS;
pub const FLAT: [Local; 2] = [FIRST_SHARED + SHARED.len(), FIRST_SHARED + SHARED.len() + 1];
/// Tables of longs, with the addresses of the views.
pub const VIEWS: [Local; 2] = [FLAT[1] + 1, FLAT[1] + 2];

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Whether the flat arrays have anything in them.
    pub has_slices: bool,
    pub has_views: bool,
    pub mode: Mode,
    pub elements: u64,
    pub seed: u64,
}

pub struct World {
    pub heap: Heap,
    /// A small int, a table for each kind of row, the shared arrays, the flat ones, and the tables of views.
    pub arguments: Vec<u64>,
    /// All that may be stored to.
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
    pub fn new(Shape { has_slices, has_views, mode, elements, seed }: Shape) -> World {
        let mut heap = Heap::new(mode, 1 << 18);
        let mut random = Rng::with_seed(seed);
        let mut rows = Vec::<(JavaType, u64)>::new();
        let mut arguments = vec![random.u64(..=MAX_BOUND)];
        let rarity = [4, 40, u32::MAX][random.usize(..3)];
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

        let length = if has_slices { SLICE * elements } else { 0 };
        let first = array(&mut heap, &mut random, JavaType::Int, length);
        let second = if random.u8(..3) == 0 { first } else { array(&mut heap, &mut random, JavaType::Int, length) };
        rows.extend([(JavaType::Int, first), (JavaType::Int, second)]);
        arguments.extend([first, second]);

        let views = if has_views { elements } else { 0 };
        let header = u64::from(heap.layout().access(Place::Element(JavaType::Long)).offset);
        let memory = [(); 2].map(|()| array(&mut heap, &mut random, JavaType::Long, views * NATIVE_BYTES / 8));
        let mut tables = [Vec::new(), Vec::new()];
        for element in 0..views {
            let [own, other] = memory.map(|array| array + header + element * NATIVE_BYTES);
            let first = own + 24;
            tables[0].push(first);
            tables[1].push([other, other, first, first + 4, first - 4, own + random.u64(..=48)][random.usize(..6)]);
        }
        rows.extend(memory.map(|array| (JavaType::Long, array)));
        arguments.extend(tables.map(|table| heap.new_array(class_of(JavaType::Long), JavaType::Long, &table)));
        World { heap, arguments, rows, ends: Vec::new() }
    }

    /// Emitted values count by what they reduce to, or else in any order. All NaNs are one value.
    pub fn effects(self, output: Output) -> Effects {
        let emitted = |end: &End| if let End::Emitted(bits) = *end { Some(bits) } else { None };
        let mut ends = self.ends.clone();
        if !matches!(output, Output::Ordered(_)) {
            ends.retain(|end| emitted(end).is_none());
        }
        if let Output::Reduce(op, kind) = output {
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
