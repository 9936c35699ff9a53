//! Runs a compiled program on a device, and finishes the elements that give up as the agent does.

use super::program::{End, Program};
use super::world::World;
use anyhow::{Result, bail};
use std::time::Duration;
use sunda_deopt::{DebugInfo, Frame, Source, ValueKind};
use sunda_host::still::Still;
use sunda_host::{Arg, Ran};
use sunda_ir::{Kind, Output};
use sunda_kernel::{Compiled, MAX_LANES, Target};

enum Kernel {
    Cpu(sunda_cpu::Kernel),
    Gpu(sunda_gpu::Kernel),
}

pub fn run(
    program: &Program,
    (target, compiled): (Target, Compiled),
    world: &mut World,
    elements: u64,
    force: Option<u64>,
) -> Result<()> {
    let output = compiled.tables.output;
    let kernel = match target {
        Target::Cpu => Kernel::Cpu(sunda_cpu::load(compiled)?),
        _ => Kernel::Gpu(sunda_gpu::find(target).and_then(|()| sunda_gpu::load(target, compiled))?),
    };
    let (mut first, mut buffer) = (0, vec![0; elements as usize + MAX_LANES]);
    while first < elements {
        let numbers = [elements - first, first, world.arguments[0]].map(Arg::Bits);
        let args: Vec<Arg> = numbers.into_iter().chain(world.arguments[1..].iter().copied().map(Arg::Object)).collect();
        let (ran, debug_info) = launch(&kernel, &args, world, &mut buffer, force.map(|seed| (seed + first, 40)))?;
        let Some(ran) = ran.filter(|ran| ran.declined.is_none()) else { break };
        match output {
            Output::Reduce(..) => world.ends.extend((ran.emitted > 0).then_some(End::Emitted(ran.reduced))),
            _ => world.ends.extend(buffer[..ran.emitted as usize].iter().copied().map(End::Emitted)),
        }
        for gave_up in &ran.gave_up {
            let (deopt, element) = (debug_info.at(gave_up.frame.pc())?, first + u64::from(gave_up.element));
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
fn launch<'a>(
    kernel: &'a Kernel,
    args: &[Arg],
    world: &World,
    buffer: &mut Vec<u64>,
    force: Option<(u64, u32)>,
) -> Result<(Option<Ran>, &'a DebugInfo)> {
    let (heap, layout) = (&world.heap, *world.heap.layout());
    match kernel {
        Kernel::Cpu(kernel) => {
            let host = &mut Still::new(heap, true);
            let mut launcher = sunda_cpu::Launcher::new(kernel, host);
            force.inspect(|&(seed, one_in)| launcher.force(seed, one_in));
            // SAFETY: the arguments are those that the program was translated for, and the buffer has room.
            Ok((Some(unsafe { launcher.run(args, buffer.as_mut_ptr().cast()) }), &kernel.debug_info))
        }
        Kernel::Gpu(kernel) => {
            let class = |object| heap.read(layout.class(), object, 0).map(|word| word >> layout.class_word.shift);
            let has_place = &|object, alias: u32| alias == 0 || class(object) == Some(alias.into());
            let (host, busy, least_records) =
                (&mut Still::new(heap, false), &mut Duration::default(), u32::from(u8::MAX));
            let call = sunda_gpu::Call { kernel, args, host, layout, has_place, force, least_records, buffer, busy };
            // SAFETY: as above.
            match unsafe { call.run() } {
                Ok(ran) => Ok((Some(ran), &kernel.debug_info)),
                Err(sunda_gpu::Error::Conflict | sunda_gpu::Error::HalfDone | sunda_gpu::Error::Storm(_)) => {
                    Ok((None, &kernel.debug_info))
                }
                Err(error) => Err(error.into()),
            }
        }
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
