//! Writes an index as a [`Term`], from which the host can tell which part of an array a launch needs.

use rustc_hash::{FxHashMap, FxHashSet};
use sunda_ir::{BinaryOp, Cfg, Counted, Function, Kind, Loops, Op, Stamp, Value};
use sunda_kernel::Term;

/// A value that is not understood still has the bounds of its stamp. Wider ones than this would spare little.
const WIDEST_STAMP: i128 = 1 << 16;
/// A value is followed back through so many operations.
const MAX_DEPTH: u32 = 32;

#[derive(Clone, Copy)]
struct Known {
    position: usize,
    follows_element: bool,
}

pub(crate) struct Terms<'a> {
    func: &'a Function,
    element: Value,
    counters: FxHashMap<Value, Counted>,
    /// The alias numbers of all that the kernel stores to.
    stored: FxHashSet<u32>,
    known: FxHashMap<Value, Option<Known>>,
    all: Vec<Term>,
}

impl<'a> Terms<'a> {
    pub fn new(func: &'a Function) -> Terms<'a> {
        let cfg = Cfg::new(func);
        let (loops, homes) = (Loops::new(&cfg), cfg.homes(func));
        let counters = loops.iter().filter_map(|id| Counted::find(func, &cfg, &loops, &homes, id));
        let ops = func.insts_in(&cfg.order).map(|inst| func[inst].op);
        Terms {
            func,
            element: func[loops[loops.element_loop()].header].params[0],
            counters: counters.map(|counted| (counted.counter, counted)).collect(),
            stored: ops.filter(|op| op.has_effect()).filter_map(Op::alias).collect(),
            known: FxHashMap::default(),
            all: Vec::new(),
        }
    }

    /// The position of its term. An index that is the same for all elements gets none.
    pub fn of_index(&mut self, index: Value) -> Option<usize> {
        let known = self.of(index, MAX_DEPTH)?;
        (known.follows_element && self.func.kind(index) == Kind::I32).then_some(known.position)
    }

    pub fn finish(self) -> Vec<Term> {
        self.all
    }

    fn of(&mut self, value: Value, depth: u32) -> Option<Known> {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let known = depth.checked_sub(1).and_then(|depth| self.follow(value, depth)).or_else(|| {
            let (lo, hi) = self.func[value].stamp.range().filter(|(lo, hi)| hi - lo <= WIDEST_STAMP)?;
            Some(self.add(Term::Between(lo as i64, hi as i64), &[]))
        });
        self.known.insert(value, known);
        known
    }

    fn follow(&mut self, value: Value, depth: u32) -> Option<Known> {
        use BinaryOp::{Add, Div, Max, Min, Mul, Rem, Shl, Shr, Sub};
        let (func, kind) = (self.func, self.func.kind(value));
        if !kind.is_int() && kind != Kind::Ref {
            return None;
        }
        Some(match (func[value].op, &func[value].args[..]) {
            _ if value == self.element => Known { follows_element: true, ..self.add(Term::Element, &[]) },
            (Op::Arg(index), _) => self.add(Term::Argument(index, kind), &[]),
            (Op::Read(access), &[object]) if !self.stored.contains(&access.alias) => {
                let object = self.of(object, depth)?.position;
                match access.stamp {
                    Stamp::ClassPointer { .. } => return None,
                    _ if access.alias == 0 => self.add(Term::Length(object), &[]),
                    _ if access.stamp.size_in_bytes() < 4 => return None,
                    _ => self.add(Term::Field(object, access), &[]),
                }
            }
            _ if kind == Kind::Ref => return None,
            (Op::Binary(op @ (Add | Sub | Mul | Div | Rem | Shl | Shr | Min | Max)), &[x, y]) => {
                let operands = [self.of(x, depth)?, self.of(y, depth)?];
                self.binary(op, kind, operands)
            }
            (Op::Convert(_), &[x]) if func.kind(x).is_int() => {
                let x = self.of(x, depth)?;
                self.plus(kind, x, 0)
            }
            (Op::Select, &[_, x, y]) => {
                let both = [self.of(x, depth)?, self.of(y, depth)?];
                self.either(both)
            }
            (Op::Param, _) => self.counter(*self.counters.get(&value)?, depth)?,
            _ => return None,
        })
    }

    /// It goes from its start to its limit, unless a step wraps around.
    fn counter(&mut self, counted: Counted, depth: u32) -> Option<Known> {
        let kind = self.func.kind(counted.counter);
        let [start, limit] = [self.of(counted.start, depth)?, self.of(counted.limit, depth)?];
        let furthest = self.plus(kind, limit, counted.margin());
        let counter = self.either([start, furthest]);
        let next = self.plus(kind, counter, counted.step);
        Some(self.plus(kind, next, counted.step.checked_neg()?))
    }

    fn plus(&mut self, kind: Kind, x: Known, constant: i64) -> Known {
        let constant = self.add(Term::Between(constant, constant), &[]);
        self.binary(BinaryOp::Add, kind, [x, constant])
    }

    fn binary(&mut self, op: BinaryOp, kind: Kind, operands: [Known; 2]) -> Known {
        self.add(Term::Binary(op, kind, operands.map(|it| it.position)), &operands)
    }

    fn either(&mut self, both: [Known; 2]) -> Known {
        self.add(Term::Either(both.map(|it| it.position)), &both)
    }

    fn add(&mut self, term: Term, operands: &[Known]) -> Known {
        self.all.push(term);
        Known { position: self.all.len() - 1, follows_element: operands.iter().any(|it| it.follows_element) }
    }
}
