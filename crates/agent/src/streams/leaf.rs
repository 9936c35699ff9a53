//! One leaf of a stream's fork/join tree as a region, and the ways back into its Java side.

use super::chain::{Chain, SINKS, Shape};
use super::sums;
use crate::loops::steps;
use crate::regions::region::{Elements, Emitted, Extent, Order, Plan, Planner, Region};
use sunda_front::Entry;
use sunda_hotspot::{Compilation, Env, Java, JavaValue, Jvm, Known, Object, Skipped, args, describe};
use sunda_kernel::Capabilities;
use sunda_reason::Reason;

pub struct Leaf {
    /// The `SundaLeaf`, as a local handle.
    pub object: Object,
    pub chain: Chain,
    pub extent: Extent,
}

impl Planner for Shape {
    fn plan(
        &self,
        jvm: &Jvm,
        vm: &mut Compilation,
        objects: &[Object],
        capabilities: Capabilities,
        resumed: Option<Entry>,
    ) -> Result<Plan, Reason> {
        let env = vm.env();
        let &[sink, last_sink, array, ..] = objects else { panic!("a leaf has three objects") };
        let chain = Chain { env, sink, last_sink, array, shape: *self };
        let plan = chain.plan(jvm, vm, capabilities, resumed);
        plan.unwrap_or_else(|thrown| Err(Reason::JvmThrew(describe(env, thrown))))
    }
}

impl Region for Leaf {
    fn env(&self) -> Env {
        self.chain.env
    }

    fn extent(&self) -> Extent {
        self.extent
    }

    fn order(&self) -> Order {
        if self.chain.shape.stops_early { Order::UntilEnded } else { Order::Any }
    }

    fn planner(&self) -> (Box<dyn Planner>, Vec<Object>) {
        let Chain { sink, last_sink, array, shape, .. } = self.chain;
        (Box::new(shape), vec![sink, last_sink, array])
    }

    fn receiver(&self) -> Object {
        self.chain.sink
    }

    fn recipient(&self) -> Object {
        self.chain.last_sink
    }

    fn array(&self) -> Object {
        self.chain.array
    }

    fn new_buffer(&self, length: u32) -> Java<Object> {
        static BUFFER: Known = Known::on_class(SINKS, "buffer", "(I)[Ljava/lang/Object;");
        BUFFER.object(self.env(), args![length as i32])
    }

    /// To the last sink.
    fn deliver(&self, emitted: Emitted) -> Java<()> {
        static COUNT: Known = Known::on_class(SINKS, "count", "(Ljava/util/stream/ReduceOps$CountingSink;J)V");
        static DELIVER: Known = Known::on_class(SINKS, "deliver", "(Ljava/util/stream/Sink;JJI[Ljava/lang/Object;)V");
        let sink = self.chain.last_sink;
        match emitted {
            Emitted::Count(count) => COUNT.run(self.env(), args![sink, i64::from(count)]),
            Emitted::Values { bytes, count, objects } => {
                let in_java = |bytes: &[u8], count: usize| {
                    // SAFETY: the method only reads, before it returns, and it checks that it stays within the length.
                    let address = unsafe { JavaValue::address(bytes.as_ptr()) };
                    DELIVER.run(self.env(), args![sink, address, bytes.len() as i64, count as i32, objects])
                };
                match bytemuck::try_cast_slice(bytes) {
                    Ok(words) if words.len() == count as usize => sums::deliver(self.env(), sink, words, &|words| {
                        in_java(bytemuck::cast_slice(words), words.len())
                    }),
                    _ => in_java(bytes, count as usize),
                }
            }
        }
    }

    /// They are the spliterator's.
    fn skipped(&self, element: i64) -> Skipped {
        Skipped { source: self.object, element }
    }
}

impl Elements for Leaf {
    fn run_in_java(&self, first: i64, count: u64) -> Java<()> {
        static RUN: Known = Known::on_object("java/util/stream/SundaLeaf", "runInJava", "(JJ)V");
        RUN.run(self.env(), args![self.object, first, count as i64])
    }

    fn invite_loop(&self) -> bool {
        steps::invite(self.env(), None)
    }

    fn share_computed(&self, number: u64) -> Java<()> {
        static SHARE: Known = Known::on_object("java/util/stream/SundaLeaf", "shareComputed", "(J)V");
        SHARE.run(self.env(), args![self.object, number as i64])
    }

    fn has_ended(&self) -> Java<bool> {
        static ASK: Known = Known::on_object("java/util/stream/Sink", "cancellationRequested", "()Z");
        Ok(self.chain.shape.stops_early && ASK.boolean(self.env(), args![self.chain.sink])?)
    }
}
