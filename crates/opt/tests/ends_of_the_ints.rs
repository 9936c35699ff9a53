//! Loops whose counters start or end at the least or the greatest int, through all the passes.

use sunda_ir::interpret::{Heap, Mode, run};
use sunda_ir::{JavaType, text};
use sunda_opt::{Options, optimize};

/// `for (k = first; k TEST limit; k++) sum = 3 * sum + row[k - first]`, which walks along each element's own row.
const WALK: &str = "
kernel ordered i32
  count: i32/1/2147483647 = arg 0
  rows: ref! = arg 1
  first: i32 = arg 2
  limit: i32 = arg 3
  zero: i32 = const 0
  one: i32 = const 1
  three: i32 = const 3
block entry
  jump element zero
block element i: i32
  row: ref! = load element object rows i
  jump walk first zero
block walk at start k: i32 sum: i32
  at: i32 = sub k first
  size: i32/0/2147483647 = length row
  fits: bool = below at size
  bounds: void = guard bounds 0 at start fits
  index: i32 = refine at bounds
  x: i32 = load element int row index
  scaled: i32 = mul sum three
  added: i32 = add scaled x
  next_k: i32 = add k one
  goes_on: bool = TEST next_k limit
  branch goes_on round done
block round
  jump walk next_k added
block done
  result: i32 = add added next_k
  out: void = emit result
  jump end
block end
  next: i32 = add i one
  more: bool = lt next count
  branch more again exit
block again
  jump element next
block exit
  return
state start
";

#[test]
fn a_walk_takes_as_many_steps_as_it_did() {
    let mut heap = Heap::new(Mode::Compressed, 1024);
    let row = heap.new_array(1, JavaType::Int, &Vec::from_iter(1..=40));
    let rows = heap.new_array(2, JavaType::Object, &[row]);
    for test in ["lt", "le"] {
        let original = text::parse(&WALK.replace("TEST", test)).unwrap();
        let mut optimized = original.clone();
        optimize(&mut optimized, heap.layout(), Options::default(), &mut |_, _| {}).unwrap();
        assert!(optimized.to_string().matches("= read i32 ").count() > 8, "it takes no steps:\n{optimized}");
        for distance in 0..20 {
            for first in [i32::MIN, i32::MIN + 1, i32::MIN + 8, -3, i32::MAX - 1 - distance] {
                let args = [1, rows, first as u64, (first + distance) as u64];
                let [right, ours] =
                    [&original, &optimized].map(|func| run(func, &mut heap, &args, |_, x, _| x).unwrap());
                assert_eq!(right.emitted.len(), 1);
                assert_eq!(ours, right, "from {first}, {test} {}", first + distance);
            }
        }
    }
}
