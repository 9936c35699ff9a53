//! Holds what the analysis says of a function against what the IR's interpreter does with it.
//!
//! - Whenever two accesses of one run of a loop touch the same byte, the answer to each question about those iterations
//!   must be that they are dependent, or that they are independent under a check which is false.
//! - Each index and each induction variable must have the value of its affine form, and lie in its progression.
//! - No loop may run for longer than its trips say.

use anyhow::{Result, bail, ensure};
use std::collections::{BTreeSet, HashMap, HashSet};
use sunda_analysis::{Affine, Answer, Dependences, Iterations, MemoryAccess, Nest, Progression, Trips};
use sunda_ir::interpret::{self, Event, Heap};
use sunda_ir::{Arena, Block, Function, Kind, Loop, Value, alias};

const QUESTIONS: [Iterations; 4] =
    [Iterations::Within(4), Iterations::Within(64), Iterations::Different, Iterations::Any];

/// The kinds of claim that a run has put to the test.
pub type Findings = BTreeSet<&'static str>;
type Values<'a> = &'a dyn Fn(Value) -> u64;

pub fn audit(func: &Function, heap: &mut Heap, args: &[u64]) -> Result<Findings> {
    let nest = Nest::new(func);
    let mut loops: Vec<LoopAudit> = nest.loops.iter().map(|id| LoopAudit::new(func, &nest, id)).collect();
    let mut result = Ok(());
    interpret::trace(func, heap, args, |_, _, _| f64::NAN, &mut |event, values| {
        if result.is_ok() {
            result = loops.iter_mut().try_for_each(|audit| audit.on(event, values));
        }
    })?;
    result.map(|()| loops.into_iter().flat_map(|audit| audit.findings).collect())
}

/// What one access has lately done to one byte.
struct Touch {
    access: MemoryAccess,
    object: u64,
    iteration: u64,
    /// The last other iteration in which it did.
    earlier: Option<u64>,
}

struct LoopAudit<'a> {
    func: &'a Function,
    nest: &'a Nest,
    id: Loop,
    questions: [Dependences<'a>; QUESTIONS.len()],
    trips: Option<Trips>,
    claims: HashMap<Value, (Affine, Option<Progression>)>,
    has_counted_answers: bool,
    findings: Findings,
    /// The rest is about the loop's present run.
    iteration: u64,
    touches: HashMap<(Option<usize>, u64), Vec<Touch>>,
    /// Meetings that the answers allow for: the accesses, the question, and whether their objects differed.
    allowed: HashSet<(Value, Value, usize, bool)>,
}

impl<'a> LoopAudit<'a> {
    fn new(func: &'a Function, nest: &'a Nest, id: Loop) -> LoopAudit<'a> {
        LoopAudit {
            func,
            nest,
            id,
            questions: QUESTIONS.map(|iterations| Dependences::new(func, nest, id, iterations, &[])),
            trips: nest.counted(func, id).map(|counted| Trips::of(func, &counted)),
            claims: HashMap::new(),
            has_counted_answers: false,
            findings: Findings::new(),
            iteration: 0,
            touches: HashMap::new(),
            allowed: HashSet::new(),
        }
    }

    fn on(&mut self, event: Event, values: Values) -> Result<()> {
        match event {
            Event::Entered { from, to } if self.nest.loops.contains(self.id, to) => self.enter(from, to, values),
            Event::Accessed { inst, address, bytes } if !self.nest.is_invariant(self.id, inst) => {
                let access = MemoryAccess::of(self.func, inst).expect("it is a load or a store");
                if let Some(index) = access.index {
                    self.check_value(index, values)?;
                }
                // Only in native memory can two accesses overlap in part.
                let bytes = if access.alias == alias::NATIVE { bytes.into() } else { 1 };
                (address..address + bytes).try_for_each(|byte| self.touch(access, byte, values))
            }
            _ => Ok(()),
        }
    }

    fn enter(&mut self, from: Block, to: Block, values: Values) -> Result<()> {
        let func = self.func;
        if to == self.nest[self.id].header {
            if self.nest.loops.contains(self.id, from) {
                self.iteration += 1;
                self.check_trips(values)?;
                self.count_answers(values);
            } else {
                self.iteration = 0;
                self.touches.clear();
                self.allowed.clear();
            }
        }
        if self.nest.loops.headed_by(to).is_some() {
            for &param in func[to].params.iter().filter(|&&param| func.kind(param).is_int()) {
                self.check_value(param, values)?;
            }
        }
        Ok(())
    }

    fn check_trips(&mut self, values: Values) -> Result<()> {
        let Some(trips) = &self.trips else { return Ok(()) };
        if trips.holds.evaluate(values) == 0 {
            self.findings.insert("a counter that may wrap around");
            return Ok(());
        }
        let last = trips.last.evaluate(values);
        ensure!(self.iteration as i64 <= last, "{} goes past iteration {}, which is {last}", self.id, trips.last);
        Ok(())
    }

    fn check_value(&mut self, value: Value, values: Values) -> Result<()> {
        let LoopAudit { func, nest, id, .. } = *self;
        let claim = || (nest.affine(func, id, value), nest.progression(func, id, value));
        let (form, progression) = self.claims.entry(value).or_insert_with(claim);
        let actual = values(value);
        let low_bits = |bits: u64, count: u32| bits << (64 - count);
        ensure!(low_bits(actual ^ form.evaluate(values), form.bits()) == 0, "{value} is not {form} in {id}");

        let Some(range) = progression.as_ref().filter(|range| range.holds.evaluate(values) != 0) else { return Ok(()) };
        let centre =
            range.stride.evaluate(values).wrapping_mul(self.iteration).wrapping_add(range.start.evaluate(values));
        let low = range.low.evaluate(values);
        let above_low = actual.wrapping_sub(centre).wrapping_sub(low as u64);
        let is_within = if range.is_exact() {
            low_bits(above_low, range.start.bits().min(range.stride.bits())) == 0
        } else {
            i64::from(above_low as u32) <= range.high.evaluate(values) - low
        };
        ensure!(is_within, "in iteration {} of {id}, {value} is {}, and not {range}", self.iteration, actual as i64);

        let stride = range.stride.as_constant();
        let kinds = [
            (range.stride.bits() == 64 && func.kind(value) == Kind::I64 && stride != Some(0), "a long that moves"),
            (stride.is_none(), "a stride in a variable"),
            (stride.is_some_and(|stride| stride < -1), "a stride below -1"),
            (!range.is_exact(), "a window"),
        ];
        self.findings.extend(kinds.into_iter().filter(|kind| kind.0).map(|kind| kind.1));
        Ok(())
    }

    /// Notes which answers are at stake, once the loop has gone round.
    fn count_answers(&mut self, values: Values) {
        if std::mem::replace(&mut self.has_counted_answers, true) {
            return;
        }
        for question in &self.questions {
            for (one, other) in question.pairs() {
                let finding = match question.ask(one, other) {
                    Answer::Independent => "independent",
                    Answer::IndependentIf(check) => match (check.indexes, check.objects) {
                        (Some(indexes), _) if indexes.evaluate(values) != 0 && one.alias == alias::NATIVE => {
                            "a check of addresses that holds"
                        }
                        (Some(indexes), _) if indexes.evaluate(values) != 0 => "a check of indexes that holds",
                        (_, Some([x, y])) if values(x) != values(y) => "a check of objects that holds",
                        _ => continue,
                    },
                    Answer::Dependent(_) => continue,
                };
                self.findings.insert(finding);
            }
        }
    }

    fn touch(&mut self, access: MemoryAccess, byte: u64, values: Values) -> Result<()> {
        let arena = Arena::with_alias(access.alias).map(|arena| arena as usize);
        // The interpreter has one scratch memory, where each element has its own.
        if arena.is_some() && self.id == self.nest.elements {
            return Ok(());
        }
        let object = values(access.base);
        let mut touches = self.touches.remove(&(arena, byte)).unwrap_or_default();
        for touch in touches.iter().filter(|touch| touch.access.stores || access.stores) {
            for iteration in touch.earlier.into_iter().chain([touch.iteration]) {
                self.check_meeting(
                    [&touch.access, &access],
                    self.iteration - iteration,
                    touch.object != object,
                    values,
                )?;
            }
        }
        match touches.iter_mut().find(|touch| touch.access.inst == access.inst && touch.object == object) {
            Some(touch) if touch.iteration == self.iteration => {}
            Some(touch) => touch.earlier = Some(std::mem::replace(&mut touch.iteration, self.iteration)),
            None => touches.push(Touch { access, object, iteration: self.iteration, earlier: None }),
        }
        self.touches.insert((arena, byte), touches);
        Ok(())
    }

    fn check_meeting(
        &mut self,
        pair: [&MemoryAccess; 2],
        gap: u64,
        objects_differ: bool,
        values: Values,
    ) -> Result<()> {
        let [one, other] = pair;
        for (nth, iterations) in QUESTIONS.into_iter().enumerate() {
            let is_asked = match iterations {
                Iterations::Within(count) => (1..count.into()).contains(&gap),
                Iterations::Different => gap > 0,
                Iterations::Any => true,
            };
            if !is_asked || !self.allowed.insert((one.inst, other.inst, nth, objects_differ)) {
                continue;
            }
            for answer in [self.questions[nth].ask(one, other), self.questions[nth].ask(other, one)] {
                let finding = match &answer {
                    Answer::Dependent(_) => "dependent, and they meet",
                    Answer::IndependentIf(check)
                        if !(check.objects.is_some() && objects_differ)
                            && check.indexes.as_ref().is_none_or(|indexes| indexes.evaluate(values) == 0) =>
                    {
                        "a check that fails, and they meet"
                    }
                    _ => bail!(
                        "{} and {} meet {gap} iterations apart in {}, but for {iterations:?} are {answer}",
                        one.inst,
                        other.inst,
                        self.id
                    ),
                };
                self.findings.insert(finding);
            }
        }
        Ok(())
    }
}
