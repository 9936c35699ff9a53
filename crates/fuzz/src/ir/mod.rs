//! Random functions of the IR. After each pass the IR's interpreter runs one, and at the end a back end does. Elements
//! that give up are finished from their frame states, and all must then be as if [the program](program) had run alone.

mod devices;
mod generate;
mod program;
mod translate;
mod world;

use anyhow::{Context, Result, anyhow, ensure};
use fastrand::Rng;
use program::{End, Program};
use strum::IntoEnumIterator;
use sunda_devices::Target;
use sunda_ir::interpret::{self, Mode};
use sunda_ir::{BinaryOp, Function, Kind, Output, Slot};
use sunda_kernel::{Isa, Job, MathMode, Memory, Style, Tuning};
use sunda_wire::Compiler;
use world::{Effects, Shape, World};

pub struct Case {
    program: Program,
    func: Function,
    shape: Shape,
    tuning: Tuning,
}

impl Case {
    pub fn new(seed: u64) -> Case {
        let random = &mut Rng::with_seed(seed);
        let (program, mode) = (generate::program(random), random.choice(Mode::iter()).expect("there are modes"));
        let output = if random.bool() { Output::Ordered(Kind::I64) } else { Output::Reduce(BinaryOp::Add, Kind::I64) };
        let tuning = Tuning {
            isa: random.bool().then_some(Isa::Avx2),
            lanes: Some(4 << random.u32(..5)),
            style: Style { is_turned: random.bool(), refills: random.bool(), doublings: 0 },
            short_leaves: 4 * random.u8(..2),
            force_deopt: (random.u8(..4) == 0).then_some(seed),
        };
        let shape = Shape { mode, elements: random.u64(1..40), seed };
        Case { func: translate::translate(&program, output), program, shape, tuning }
    }

    /// As the front end would give it, in the text form.
    pub fn text(&self) -> String {
        format!("; {:?}\n; {:?}\n{}", self.shape, self.tuning, self.func)
    }

    fn job(&self, target: Target, world: &World) -> Job {
        let (func, layout) = (self.func.clone(), *world.heap.layout());
        Job {
            func,
            layout,
            device: target.name().into(),
            capabilities: target.capabilities(),
            math: MathMode::Exact,
            resumes: false,
            tuning: self.tuning,
            failed_checks: Vec::new(),
        }
    }

    fn expected(&self) -> Effects {
        let mut world = World::new(self.shape);
        world.ends = (0..self.shape.elements)
            .map(|index| self.program.start(&mut world.heap, index, &world.arguments))
            .collect();
        world.effects(self.func.output)
    }

    /// The passes for lanes, or those for a GPU's work-items. Gives the names of those that changed the function.
    pub fn check_passes(&self, target: Target) -> Result<Vec<&'static str>> {
        // The function will hold no address, so one heap's layout serves for another's.
        let (job, expected) = (self.job(target, &World::new(self.shape)), self.expected());
        let (options, Job { mut func, layout, .. }) = (sunda_opt::Options::of(&job), job);
        let mut forms: Vec<(&str, Function)> = Vec::new();
        let observe: sunda_opt::Observer = &mut |pass, func| {
            let is_same = |(_, last): &(_, Function)| {
                last.blocks == func.blocks && last.insts.values().eq(func.insts.values().take(last.insts.len()))
            };
            forms.extend((!forms.last().is_some_and(is_same)).then(|| (pass, func.clone())));
        };
        if !target.capabilities().on_java_thread {
            sunda_opt::optimize_for_items(
                &mut func,
                &layout,
                options,
                target.capabilities().memory == Memory::Own,
                observe,
            )?;
        } else if sunda_opt::optimize(&mut func, &layout, options, observe)?.can_refill {
            sunda_opt::refill(&mut func, 4, observe)?;
        }
        for (pass, func) in &forms {
            let difference = self.interpret(func).with_context(|| format!("after {pass}"))?.difference(&expected);
            difference.map_or(Ok(()), |difference| Err(anyhow!("after {pass}, {difference}")))?;
        }
        Ok(forms.into_iter().map(|(pass, _)| pass).collect())
    }

    fn interpret(&self, func: &Function) -> Result<Effects> {
        let (mut world, elements) = (World::new(self.shape), self.shape.elements);
        let World { heap, arguments, ends, .. } = &mut world;
        let outcome = interpret::run(func, heap, &[&[elements, 0], &arguments[..]].concat(), |_, _, _| f64::NAN)?;
        ends.extend(outcome.emitted.into_iter().map(End::Emitted));
        ends.extend(
            (0..elements)
                .filter(|_| outcome.declined.is_some())
                .map(|index| self.program.start(heap, index, arguments)),
        );
        for gave_up in outcome.gave_up {
            let (element, mut values) = (gave_up.element.into(), gave_up.values.into_iter());
            let mut value_of =
                |slot: &Slot| matches!(slot, Slot::Value(_)).then(|| values.next()).flatten().unwrap_or(0);
            ends.push(match gave_up.guard.state.and_then(|state| func.states[state].scopes.first()) {
                Some(scope) => self.program.finish(
                    heap,
                    element,
                    scope.bci as usize,
                    scope.locals.iter().map(&mut value_of).collect(),
                ),
                None => self.program.start(heap, element, arguments),
            });
        }
        Ok(world.effects(func.output))
    }

    /// A GPU needs its driver, or the stand-in, on `LD_LIBRARY_PATH`.
    pub fn check_back_end(&self, target: Target, compiler: &mut Compiler) -> Result<()> {
        let mut world = World::new(self.shape);
        let compiled = compiler.compile(&self.job(target, &world), None)?;
        devices::run(&self.program, (target, compiled), &mut world, self.shape.elements, self.tuning.force_deopt)?;
        let difference = world.effects(self.func.output).difference(&self.expected());
        ensure!(difference.is_none(), "on {target}, {}", difference.unwrap_or_default());
        Ok(())
    }
}
