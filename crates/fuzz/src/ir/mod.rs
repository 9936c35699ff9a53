//! Random functions of the IR. After each pass the IR's interpreter runs one, and at the end a back end does. Elements
//! that give up are finished from their frame states, and all must then be as if [the program](program) had run alone.
//! The analysis of loops and memory is [held against](audit) the interpreter too, on those and on [nests] of its own.

mod audit;
mod devices;
mod generate;
mod nests;
mod program;
mod translate;
mod world;
mod writer;

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use program::{End, Program, Step};
use strum::IntoEnumIterator;
use sunda_devices::Target;
use sunda_ir::interpret::{self, Mode};
use sunda_ir::{AccessName, BinaryOp, Cause, Cfg, Function, Kind, Loops, Output, Pair, Slot};
use sunda_kernel::{Capabilities, Isa, Job, MathMode, Memory, Style, Tuning};
use sunda_wire::Compiler;
use world::{Effects, Shape, World};

pub struct Case {
    program: Program,
    output: Output,
    shape: Shape,
    tuning: Tuning,
    failed_checks: Vec<Pair>,
}

/// A function after a pass.
type Form = (&'static str, Function);

impl Case {
    pub fn new(seed: u64) -> Case {
        let random = &mut Rng::with_seed(seed);
        let shape = Shape {
            has_slices: random.u8(..5) == 0,
            has_views: random.u8(..5) == 0,
            mode: random.choice(Mode::iter()).expect("there are modes"),
            elements: random.u64(1..40),
            seed,
        };
        let program = generate::program(random, shape);
        let output = match random.u8(..7) {
            0 => Output::Nothing,
            1..=3 => Output::Ordered(Kind::I64),
            _ => Output::Reduce(BinaryOp::Add, Kind::I64),
        };
        let tuning = Tuning {
            isa: random.bool().then_some(Isa::Avx2),
            lanes: Some(4 << random.u32(..5)),
            style: Style { is_turned: random.bool(), refills: random.u8(..4) > 0, doublings: 0, splits_borders: true },
            short_leaves: 4 * random.u8(..2),
            force_deopt: (random.u8(..4) == 0).then_some(seed),
        };
        let failed_checks = if random.u8(..4) == 0 { some_pairs(random, &program) } else { Vec::new() };
        Case { program, output, shape, tuning, failed_checks }
    }

    /// As the front end would give it for the processor, in the text form.
    pub fn text(&self) -> String {
        let failed = String::from_iter(self.failed_checks.iter().map(|pair| format!(" {pair}")));
        let func = self.function(Capabilities::PROCESSOR);
        format!("; {:?}\n; {:?}\n; failed{failed}\n{func}", self.shape, self.tuning)
    }

    fn function(&self, device: Capabilities) -> Function {
        translate::translate(&self.program, self.output, device.on_java_thread)
    }

    fn job(&self, target: Target, world: &World) -> Job {
        Job {
            func: self.function(target.capabilities()),
            layout: *world.heap.layout(),
            device: target.name().into(),
            capabilities: target.capabilities(),
            math: MathMode::Exact,
            traces: Vec::new(),
            resumes: false,
            tuning: self.tuning,
            failed_checks: self.failed_checks.clone(),
        }
    }

    pub fn with_half_the_lanes(mut self) -> Case {
        self.tuning.lanes = self.tuning.lanes.map(|lanes| (lanes / 2).max(4));
        self
    }

    fn expected(&self) -> Effects {
        let mut world = World::new(self.shape);
        world.ends = (0..self.shape.elements)
            .map(|index| self.program.start(&mut world.heap, index, &world.arguments))
            .collect();
        world.effects(self.output)
    }

    /// The passes for lanes, or those for a GPU's work-items, and the analysis. Gives the names of the passes that
    /// changed the function, and the kinds of claim by the analysis that were put to the test.
    pub fn check_passes(&self, target: Target) -> Result<Vec<&'static str>> {
        // The function will hold no address, so one heap's layout serves for another's.
        let forms = forms(self.job(target, &World::new(self.shape)))?;
        let expected = self.expected();
        for (pass, func) in &forms {
            let effects = self.interpret(func).with_context(|| format!("after {pass}"))?;
            if let Some(difference) = effects.difference(&expected) {
                bail!("after {pass}, {difference}");
            }
        }
        let mut seen: Vec<&str> = forms.iter().map(|(pass, _)| *pass).collect();
        let loops = |func: &Function| Loops::new(&Cfg::new(func)).iter().count();
        for [(_, before), (_, after)] in forms.array_windows().filter(|[_, (pass, _)]| *pass == "axis") {
            let has_split = after.scratch.bytes() > before.scratch.bytes();
            seen.extend((loops(after) > loops(before)).then_some(if has_split { "a split loop" } else { "a scout" }));
        }
        let (_, last) = forms.last().context("there is no form")?;
        seen.extend(self.check_guards(last)?);
        seen.extend(audit_in(self.shape, last).context("at the end")?);
        seen.extend(self.check_nest(target)?);
        Ok(seen)
    }

    /// No check may be made again once it has failed.
    fn check_guards(&self, func: &Function) -> Result<Option<&'static str>> {
        let blocks = Cfg::new(func).order;
        let guards = func.insts_in(&blocks).filter_map(|inst| func[inst].op.guard());
        let mut seen = None;
        for guard in guards.filter(|guard| guard.cause == Cause::Alias) {
            for pair in &func.checks[guard.site as usize] {
                ensure!(!self.failed_checks.contains(pair), "{pair} is checked, although that has failed");
            }
            seen = (!self.failed_checks.is_empty()).then_some("a check beside failed ones");
        }
        Ok(seen)
    }

    /// Audits a nest from the same seed: as it comes, once its invariants have moved out, or lowered.
    fn check_nest(&self, target: Target) -> Result<audit::Findings> {
        let shape = Shape { has_slices: true, has_views: true, elements: self.shape.elements.min(9), ..self.shape };
        let program = nests::program(&mut Rng::with_seed(!shape.seed));
        let func = translate::translate(&program, self.output, true);
        let forms = forms(Job { func, failed_checks: Vec::new(), ..self.job(target, &World::new(shape)) })?;
        let wanted = ["simplify", "hoist", "lower"][(shape.seed % 3) as usize];
        let (_, func) = forms.iter().find(|(pass, _)| *pass == wanted).unwrap_or(&forms[0]);
        audit_in(shape, func).with_context(|| format!("in this nest:\n{func}"))
    }

    fn interpret(&self, func: &Function) -> Result<Effects> {
        let mut world = World::new(self.shape);
        let args = kernel_arguments(self.shape, &world);
        let World { heap, arguments, ends, .. } = &mut world;
        let outcome = interpret::run(func, heap, &args, |_, _, _| f64::NAN)?;
        ends.extend(outcome.emitted.into_iter().map(End::Emitted));
        if outcome.declined.is_some() {
            ends.extend((0..self.shape.elements).map(|element| self.program.start(heap, element, arguments)));
        }
        for gave_up in outcome.gave_up {
            let element = gave_up.element.into();
            let mut values = gave_up.values.into_iter();
            let value_of = |slot: &Slot| if let Slot::Value(_) = slot { values.next().unwrap_or(0) } else { 0 };
            ends.push(match gave_up.guard.state.and_then(|state| func.states[state].scopes.first()) {
                Some(scope) => {
                    self.program.finish(heap, element, scope.bci as usize, scope.locals.iter().map(value_of).collect())
                }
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
        let difference = world.effects(self.output).difference(&self.expected());
        ensure!(difference.is_none(), "on {target}, {}", difference.unwrap_or_default());
        Ok(())
    }
}

/// A random third of the pairs of the program's accesses.
fn some_pairs(random: &mut Rng, program: &Program) -> Vec<Pair> {
    let accesses =
        program.steps.iter().enumerate().filter(|(_, step)| matches!(step, Step::Load { .. } | Step::Store { .. }));
    let name = |(at, step): (usize, &Step)| AccessName {
        origin: Some(translate::origin(at)),
        stores: matches!(step, Step::Store { .. }),
    };
    let names: Vec<AccessName> = accesses.map(name).collect();
    let mut pairs = vec![Pair::NO_ACCESSES];
    for (nth, &one) in names.iter().enumerate() {
        pairs
            .extend(names[nth..].iter().filter(|other| one.stores || other.stores).map(|&other| Pair::new(one, other)));
    }
    pairs.retain(|_| random.u8(..3) == 0);
    pairs
}

/// The function after each pass that changes it.
fn forms(job: Job) -> Result<Vec<Form>> {
    let options = sunda_opt::Options::of(&job);
    let Job { mut func, layout, capabilities: device, tuning, .. } = job;
    let mut forms: Vec<Form> = Vec::new();
    let observe: sunda_opt::Observer = &mut |pass, func| {
        let is_same = |(_, last): &Form| {
            last.blocks == func.blocks && last.insts.values().eq(func.insts.values().take(last.insts.len()))
        };
        if !forms.last().is_some_and(is_same) {
            forms.push((pass, func.clone()));
        }
    };
    if !device.on_java_thread {
        sunda_opt::optimize_for_items(&mut func, &layout, options, device.memory == Memory::Own, observe)?;
    } else if sunda_opt::optimize(&mut func, &layout, options, observe)?.can_refill && tuning.style.refills {
        sunda_opt::refill(&mut func, 4, observe)?;
    }
    Ok(forms)
}

/// The number of elements, the first one's index, and the program's own.
fn kernel_arguments(shape: Shape, world: &World) -> Vec<u64> {
    [&[shape.elements, 0], &world.arguments[..]].concat()
}

fn audit_in(shape: Shape, func: &Function) -> Result<audit::Findings> {
    let mut world = World::new(shape);
    let args = kernel_arguments(shape, &world);
    audit::audit(func, &mut world.heap, &args)
}
