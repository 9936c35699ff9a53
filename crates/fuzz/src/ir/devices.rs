//! Runs a compiled program on a device, and finishes the elements that give up as the agent does.

use super::program::{End, Program};
use super::world::World;
use anyhow::{Result, bail};
use sunda_deopt::{Frame, Source, ValueKind};
use sunda_device::{Call, Discarded, ForcedExits, Kernel};
use sunda_devices::{Settings, Target};
use sunda_host::still::Still;
use sunda_host::{Arg, Handle, Ran};
use sunda_ir::{Kind, Output};
use sunda_kernel::Compiled;
use sunda_reason::Reason;

pub fn run(
    program: &Program,
    (target, compiled): (Target, Compiled),
    world: &mut World,
    elements: u64,
    force: Option<u64>,
) -> Result<()> {
    let output = compiled.tables.output;
    target.set_up(&Settings { folder: crate::machine::built(""), is_named: true, model: None });
    target.find()?;
    let kernel = Kernel::load(&*target, compiled)?;
    let mut buffer = Vec::new();
    let mut first = 0;
    while first < elements {
        let numbers = [elements - first, first, world.arguments[0]].map(Arg::Bits);
        // SAFETY: the host is `Still`, whose handles are the addresses of the world's objects.
        let objects = world.arguments[1..].iter().map(|&address| Arg::Object(unsafe { Handle::from_raw(address) }));
        let args: Vec<Arg> = numbers.into_iter().chain(objects).collect();
        let forced_exits = force.map(|seed| ForcedExits { seed: seed + first, one_in: 40 });
        let ran = launch(&kernel, &args, world, &mut buffer, forced_exits)?;
        let Some(ran) = ran.filter(|ran| ran.declined.is_none()) else { break };
        match output {
            Output::Reduce(..) => world.ends.extend((ran.emitted > 0).then_some(End::Emitted(ran.reduced))),
            _ => world.ends.extend(buffer[..ran.emitted as usize].iter().copied().map(End::Emitted)),
        }
        for gave_up in &ran.gave_up {
            let deopt = kernel.debug_info.at(gave_up.frame.pc())?;
            let element = first + u64::from(gave_up.element);
            let end = match deopt.scopes.first().filter(|_| deopt.had_effect || element % 2 == 0) {
                Some(scope) => {
                    let locals =
                        scope.locals.iter().map(|&source| value_of(&gave_up.frame, source)).collect::<Result<_>>()?;
                    program.finish(&mut world.heap, element, scope.bci as usize, locals)
                }
                None => program.start(&mut world.heap, element, &world.arguments),
            };
            world.ends.push(end);
        }
        first += u64::from(ran.started);
    }
    world.ends.extend((first..elements).map(|element| program.start(&mut world.heap, element, &world.arguments)));
    Ok(())
}

/// Gives nothing if a GPU has discarded the launch.
fn launch(
    kernel: &Kernel,
    args: &[Arg],
    world: &World,
    buffer: &mut Vec<u64>,
    forced_exits: Option<ForcedExits>,
) -> Result<Option<Ran>> {
    let layout = *world.heap.layout();
    let class = |object| world.heap.read(layout.class(), object, 0).map(|word| word >> layout.class_word.shift);
    let call = Call {
        kernel,
        args,
        // Only lanes can pause.
        host: &mut Still::new(&world.heap, kernel.tables.grid.is_none()),
        layout,
        has_place: &|object, alias| alias == 0 || class(object.raw()) == Some(alias.into()),
        forced_exits,
        tolerated_exits: Some(u8::MAX.into()),
        baseline: None,
        resident: None,
        buffer,
        usage: &mut Default::default(),
    };
    // SAFETY: the arguments are those that the program was translated for.
    match unsafe { call.run() } {
        Ok(ran) => Ok(Some(ran)),
        Err(Discarded::TooManyExits { .. } | Discarded::Because(Reason::SamePlace | Reason::HalfDone)) => Ok(None),
        Err(Discarded::Because(reason)) => Err(reason.into()),
    }
}

fn value_of(frame: &Frame, source: Source) -> Result<u64> {
    Ok(match source {
        Source::Dead => 0,
        Source::Constant(_, bits) => bits,
        Source::Saved(ValueKind::Int, location) => Kind::I32.normalize(frame.read::<u32>(location)?.into()),
        Source::Saved(ValueKind::Float, location) => frame.read::<u32>(location)?.into(),
        Source::Saved(_, location) => frame.read(location)?,
        Source::Object(_) => bail!("the program has no virtual object"),
    })
}
