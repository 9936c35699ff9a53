//! A kernel that is ready to run on one leaf: its classes are pinned, and its arguments and handles are made.

use crate::agent;
use crate::leaf::{Leaf, SINKS};
use crate::loaded::{Context, Kernel, Loaded};
use crate::site::Site;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use sunda_cpu::Launcher;
use sunda_front::Argument;
use sunda_gpu::{Call, LEAST_RECORDS};
use sunda_host::{Arg, Ran};
use sunda_hotspot::{Activation, Heap, Java, Jvm, Known, Object, Thrown, Value};
use sunda_ir::{Kind, Output};
use sunda_kernel::MAX_LANES;

/// It lives no longer than the local frame in which it was made.
pub struct Prepared {
    pub loaded: Arc<Loaded>,
    pub buffer: Vec<u64>,
    /// Where the kernel puts the objects that it emits, if it does.
    pub objects: Object,
    /// The time that a GPU has spent in the kernel.
    pub busy: Duration,
    jvm: &'static Jvm,
    heap: Heap,
    args: Vec<Arg>,
}

impl Prepared {
    /// For launches of at most so many elements. A kernel whose classes have changed is dropped instead.
    pub fn new(
        jvm: &'static Jvm,
        site: &Site,
        leaf: &Leaf,
        loaded: Arc<Loaded>,
        elements: u32,
    ) -> Java<Option<Prepared>> {
        static BUFFER: Known = Known::on_class(SINKS, "buffer", "(I)[Ljava/lang/Object;");
        static RANDOM: Known = Known::on_class(
            "java/util/concurrent/ThreadLocalRandom",
            "current",
            "()Ljava/util/concurrent/ThreadLocalRandom;",
        );
        let (env, symbols) = (leaf.env, &loaded.context.symbols);
        if !symbols.pin(jvm, env) || !loaded.context.sink.has_instance(env, leaf.sink) {
            site.kernels.invalidate(&loaded);
            return Ok(None);
        }
        let has_buffer = loaded.context.arguments.contains(&Argument::Buffer);
        let objects = if has_buffer { BUFFER.object(env, &[elements.into()])? } else { Object::NULL };
        let args = loaded.context.arguments.iter().map(|argument| {
            Ok(match *argument {
                Argument::Array => Arg::Object(leaf.array.0),
                Argument::Sink => Arg::Object(leaf.sink.0),
                Argument::Buffer => Arg::Object(objects.0),
                Argument::String(method, index) => Arg::Object(symbols.string(jvm, env, method, index)?.0),
                Argument::Lambda(index) => Arg::Object(symbols.lambda(env, index).0),
                Argument::ThreadRandom => Arg::Object(RANDOM.word(env, &[])?),
                Argument::Mirror(class) => Arg::Object(symbols.mirror(env, class).0),
                Argument::ClassWord(class) => Arg::Bits(symbols.class_word(class)),
                Argument::Count | Argument::First | Argument::Resumed(_) => Arg::Bits(0),
            })
        });
        let tables = loaded.kernel.tables();
        let buffer = vec![0; if let Output::Ordered(_) = tables.output { elements as usize + MAX_LANES } else { 0 }];
        Ok(Some(Prepared {
            heap: Heap::new(jvm, env, loaded.context.needs, tables.references, leaf.sink)?,
            args: args.collect::<Java<_>>()?,
            buffer,
            objects,
            busy: Duration::ZERO,
            jvm,
            loaded,
        }))
    }

    /// Whether it may be launched again. The program may have redefined one of its classes since, and then it is dropped.
    pub fn is_current(&self, site: &Site, leaf: &Leaf) -> bool {
        let is_current = self.loaded.context.symbols.is_current(self.jvm, leaf.env);
        if !is_current {
            site.kernels.invalidate(&self.loaded);
        }
        is_current
    }

    /// Gives an exception of the last sink the frames of the stages before it.
    pub fn complete_trace(&self, leaf: &Leaf, Thrown(thrown): Thrown, element: i64) {
        let Context { emitters, symbols, .. } = &self.loaded.context;
        let frames = emitters.iter().map(|&(method, bci)| (&*symbols.bodies[method.0 as usize], bci));
        sunda_hotspot::complete_trace(self.jvm, leaf.env, thrown, frames, 0, leaf.skipped(element));
    }

    /// `frames` are those of the one element that goes back, if it is such a kernel.
    pub fn launch(
        &mut self,
        site: &Site,
        leaf: &Leaf,
        first: i64,
        count: u32,
        frames: &[Activation],
    ) -> Result<Ran, sunda_gpu::Error> {
        let slots: Vec<&Value> = frames.iter().flat_map(|frame| frame.locals.iter().chain(&frame.stack)).collect();
        for (arg, argument) in self.args.iter_mut().zip(&self.loaded.context.arguments) {
            *arg = match *argument {
                Argument::Count => Arg::Bits(count.into()),
                Argument::First => Arg::Bits(first as u64),
                Argument::Resumed(n) if slots[n as usize].kind() == Some(Kind::Ref) => {
                    Arg::Object(slots[n as usize].word())
                }
                Argument::Resumed(n) => Arg::Bits(slots[n as usize].word()),
                _ => *arg,
            };
        }
        let force = agent().options.force_deopt.map(|seed| {
            // Failures grow rarer, so that long loops end.
            let so_far = site.deopts.load(Relaxed);
            (seed ^ so_far << 20 ^ first as u64, u32::try_from(8 + so_far).unwrap_or(u32::MAX))
        });
        self.heap.renew_budget();
        let Prepared { loaded, buffer, busy, jvm, heap, args, .. } = self;
        // SAFETY: the arguments are those that the kernel lists, its classes are pinned, the first sink has its class,
        // a source array holds the range, and the buffer was sized for `count`.
        unsafe {
            match &loaded.kernel {
                Kernel::Cpu(kernel) => {
                    let mut launcher = Launcher::new(kernel, heap);
                    force.inspect(|&(seed, one_in)| launcher.force(seed, one_in));
                    Ok(launcher.run(args, buffer.as_mut_ptr().cast()))
                }
                Kernel::Gpu(kernel) => {
                    let has_place =
                        &|object, alias| loaded.context.symbols.has_place(jvm, leaf.env, Object(object), alias);
                    // One thread would finish all the elements of a short stream, which may be waiting for each other.
                    let least_records = if leaf.is_whole { 0 } else { LEAST_RECORDS };
                    Call {
                        kernel,
                        args,
                        host: heap,
                        layout: jvm.layout(),
                        has_place,
                        force,
                        least_records,
                        buffer,
                        busy,
                    }
                    .run()
                }
            }
        }
    }
}
