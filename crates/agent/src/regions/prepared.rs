//! A kernel that is ready to run on one region: its classes are pinned, and its arguments and handles are made.

use super::account::Account;
use super::loaded::{Context, Loaded};
use super::region::{Emitted, Region};
use super::{clock, devices, residence};
use crate::state::agent;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use sunda_device::{Baseline, Call, Discarded, ForcedExits, Resident, Usage};
use sunda_front::Argument;
use sunda_host::{Arg, Ran};
use sunda_hotspot::{Activation, Heap, Java, JavaValue, Jvm, Known, Object, Value};
use sunda_ir::{Kind, Output};
use sunda_reason::Reason;

/// So many elements may leave any launch of a part, so that one of a single warp is never discarded for its exits.
pub const TOLERATED_EXITS: u32 = 32;

/// It lives no longer than the local frame in which it was made.
pub struct Prepared<'a> {
    pub loaded: Arc<Loaded>,
    /// Of a GPU, by all launches so far.
    pub usage: Usage,
    /// Whether a GPU's launch is discarded as soon as one element gives up.
    pub is_strict: bool,
    jvm: &'static Jvm,
    account: &'a Account,
    region: &'a dyn Region,
    heap: Heap,
    args: Vec<Arg>,
    /// The ordered values of the last launch.
    buffer: Vec<u64>,
    /// Where the kernel puts the objects that it emits, if it does.
    objects: Object,
}

impl<'a> Prepared<'a> {
    /// For launches of at most so many elements. A kernel whose classes have changed is dropped instead.
    pub fn new(
        jvm: &'static Jvm,
        account: &'a Account,
        region: &'a dyn Region,
        loaded: Arc<Loaded>,
        elements: u32,
    ) -> Java<Option<Prepared<'a>>> {
        static RANDOM: Known = Known::on_class(
            "java/util/concurrent/ThreadLocalRandom",
            "current",
            "()Ljava/util/concurrent/ThreadLocalRandom;",
        );
        static THREAD: Known = Known::on_class("java/lang/Thread", "currentThread", "()Ljava/lang/Thread;");
        let env = region.env();
        let Context { symbols, receiver, arguments, needs, .. } = &loaded.context;
        if !symbols.pin(jvm, env) || !receiver.has_instance(env, region.receiver()) {
            account.kernels.invalidate(&loaded);
            return Ok(None);
        }
        let objects = if arguments.contains(&Argument::Buffer) { region.new_buffer(elements)? } else { Object::NULL };
        let args = arguments.iter().map(|argument| {
            Ok(match *argument {
                Argument::Array => Arg::Object(region.array().into()),
                Argument::Sink => Arg::Object(region.receiver().into()),
                Argument::LastSink => Arg::Object(region.recipient().into()),
                Argument::Buffer => Arg::Object(objects.into()),
                Argument::String(method, index) => Arg::Object(symbols.string(jvm, env, method, index)?.into()),
                Argument::Lambda(index) => Arg::Object(symbols.lambda(env, index).into()),
                Argument::ThreadRandom => Arg::Object(RANDOM.object(env, &[])?.into()),
                Argument::Mirror(class) => Arg::Object(symbols.mirror(env, class).into()),
                Argument::ClassWord(class) => Arg::Bits(symbols.class_word(class)),
                Argument::CurrentThread => Arg::Object(THREAD.object(env, &[])?.into()),
                Argument::Count | Argument::First | Argument::Resumed(_) => Arg::Bits(0),
                Argument::Flag(_) | Argument::FlagHolder(_) => Arg::Bits(0),
            })
        });
        let heap = Heap::new(jvm, env, *needs, loaded.kernel.tables.references, region.receiver())?;
        let args = args.collect::<Java<_>>()?;
        Ok(Some(Prepared {
            loaded,
            usage: Usage::default(),
            is_strict: false,
            jvm,
            account,
            region,
            heap,
            args,
            buffer: Vec::new(),
            objects,
        }))
    }

    /// Whether it may be launched again. The program may have redefined one of its classes since, and then it is
    /// dropped.
    pub fn is_current(&self) -> bool {
        let is_current = self.loaded.context.symbols.is_current(self.jvm, self.region.env());
        if !is_current {
            self.account.kernels.invalidate(&self.loaded);
        }
        is_current
    }

    /// `frames` are those of the one element that goes back, if it is such a kernel.
    pub fn launch(&mut self, first: i64, count: u32, frames: &[Activation]) -> Java<Result<Ran, Discarded>> {
        let (env, target) = (self.region.env(), self.loaded.context.start.target());
        // Flags are read from the heap, and are there for another thread's sake.
        if devices::has_own_memory(target) && self.loaded.context.flags.is_empty() && residence::may_stay(target) {
            self.set_arguments(first, count, frames);
            match residence::launch(target, self.account, |place| self.run(first, Some(place))) {
                Ok(ran) => return Ok(Ok(ran)),
                Err(slow @ Discarded::Because(Reason::GpuNoFaster)) => {
                    return residence::bring_up_to_date(env).map(|()| Err(slow));
                }
                Err(discarded) => log::debug!("{}: its data cannot stay: {discarded:?}", self.loaded.context.title),
            }
        }
        residence::bring_up_to_date(env)?;
        self.set_arguments(first, count, frames);
        Ok(self.run(first, None))
    }

    fn run(&mut self, first: i64, resident: Option<&mut Option<Box<dyn Resident>>>) -> Result<Ran, Discarded> {
        let is_loop_on_gpu = self.loaded.kernel.tables.grid.as_ref().is_some_and(|grid| grid.is_loop);
        // Where one exit discards all, forced ones would test nothing else.
        let is_strict = self.is_strict || is_loop_on_gpu || resident.is_some();
        let forced_exits = agent().options.force_deopt.filter(|_| !is_strict).map(|seed| {
            // Failures grow rarer, so that long loops end.
            let so_far = self.account.deopts.load(Relaxed);
            let one_in = u32::try_from(8 + so_far).unwrap_or(u32::MAX);
            ForcedExits { seed: seed ^ so_far << 20 ^ first as u64, one_in }
        });
        self.heap.renew_budget();
        let baseline = self.baseline();
        let Prepared { loaded, buffer, usage, jvm, region, heap, args, .. } = self;
        let call = Call {
            kernel: &loaded.kernel,
            args,
            host: heap,
            layout: jvm.layout(),
            has_place: &|object, alias| loaded.context.symbols.has_place(jvm, region.env(), object.into(), alias),
            forced_exits,
            // One thread would finish all the elements of a short region, which may be waiting for each other.
            tolerated_exits: (!is_strict).then(|| if region.extent().is_whole { 0 } else { TOLERATED_EXITS }),
            baseline,
            resident,
            buffer,
            usage,
        };
        // SAFETY: the arguments are those that the kernel lists, its classes are pinned, the receiver has its class,
        // and the region's array holds the range.
        let run = || unsafe { call.run() };
        if loaded.context.start.target().capabilities().on_java_thread { run() } else { clock::waiting_for_device(run) }
    }

    /// Only a GPU has one.
    fn baseline(&self) -> Option<Baseline> {
        let target = self.loaded.context.start.target();
        if target.capabilities().on_java_thread {
            return None;
        }
        let nanos = self.account.policy.lock().contest(target).cost_to_beat()?;
        Some(Baseline {
            each: nanos / 1e9,
            threads: if self.account.label.is_loop { 1 } else { devices::processors() },
        })
    }

    fn set_arguments(&mut self, first: i64, count: u32, frames: &[Activation]) {
        let slots: Vec<&Value> = frames.iter().flat_map(|frame| frame.locals.iter().chain(&frame.stack)).collect();
        for (arg, argument) in self.args.iter_mut().zip(&self.loaded.context.arguments) {
            *arg = match *argument {
                Argument::Count => Arg::Bits(count.into()),
                Argument::First => Arg::Bits(first as u64),
                Argument::Resumed(n) if slots[n as usize].kind() == Some(Kind::Ref) => {
                    Arg::Object(slots[n as usize].object().into())
                }
                Argument::Resumed(n) => Arg::Bits(slots[n as usize].bits()),
                _ => *arg,
            };
        }
        self.read_flags();
    }

    /// A flag that cannot be reached is zero. The kernel then fails a guard on its way there.
    fn read_flags(&mut self) {
        let Context { arguments, flags, symbols, .. } = &self.loaded.context;
        let position = |wanted| arguments.iter().position(|&argument| argument == wanted);
        for (number, flag) in (0..).zip(flags) {
            let Some(Arg::Object(start)) = position(flag.start).map(|index| self.args[index]) else { continue };
            let (holder, value) = symbols.follow(self.region.env(), start.into(), &flag.fields).unzip();
            for (argument, value) in
                [(Argument::FlagHolder(number), holder.map(Into::into)), (Argument::Flag(number), value)]
            {
                let Some(index) = position(argument) else { continue };
                self.args[index] = match value {
                    Some(JavaValue::Object(object)) => Arg::Object(object.into()),
                    number => Arg::Bits(number.map_or(0, JavaValue::bits)),
                };
            }
        }
    }

    /// The ordered values of the last launch.
    pub fn into_values(self) -> Vec<u64> {
        self.buffer
    }

    /// Hands the region some of the values that the last launch emitted. It started with `element`.
    pub fn deliver(&self, ran: &Ran, values: std::ops::Range<u32>, element: i64) -> Java<()> {
        let count = values.len() as u32;
        let emitted = match self.loaded.kernel.tables.output {
            _ if count == 0 => return Ok(()),
            Output::Nothing => return Ok(()),
            Output::Count => Emitted::Count(count),
            Output::Reduce(..) => {
                Emitted::Values { bytes: bytemuck::bytes_of(&ran.reduced), count: 1, objects: self.objects }
            }
            Output::Ordered(kind) => {
                let size = kind.bits() as usize / 8;
                let all: &[u8] = bytemuck::cast_slice(&self.buffer);
                let bytes = &all[values.start as usize * size..values.end as usize * size];
                Emitted::Values { bytes, count, objects: self.objects }
            }
        };
        deliver(self.jvm, self.region, &self.loaded, emitted, element)
    }
}

/// The values are those that a kernel has emitted, from `element` on.
pub fn deliver(jvm: &Jvm, region: &dyn Region, loaded: &Loaded, emitted: Emitted, element: i64) -> Java<()> {
    region.deliver(emitted).inspect_err(|thrown| {
        // The exception gets the frames from which Java would have emitted the value.
        let Context { emitters, symbols, .. } = &loaded.context;
        let frames = emitters.iter().map(|&(method, bci)| (&*symbols.bodies[method.0 as usize], bci));
        sunda_hotspot::complete_trace(jvm, region.env(), thrown.0, frames, 0, region.skipped(element));
    })
}
