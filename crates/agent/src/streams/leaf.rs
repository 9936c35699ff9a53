//! One leaf of a stream's fork/join tree as a region, and the ways back into its Java side.

use super::chain::{Chain, SINKS};
use crate::regions::region::{Emitted, Extent, Order, Plan, Region};
use sunda_hotspot::{Activation, Compilation, Env, Java, Jvm, Known, Object, Skipped, describe};
use sunda_kernel::Capabilities;
use sunda_reason::Reason;

pub struct Leaf {
    /// The `SundaLeaf`, as a local handle.
    pub object: Object,
    pub chain: Chain,
    pub extent: Extent,
}

impl Region for Leaf {
    fn env(&self) -> Env {
        self.chain.env
    }

    fn extent(&self) -> Extent {
        self.extent
    }

    fn order(&self) -> Order {
        if self.chain.searches { Order::UntilEnded } else { Order::Any }
    }

    fn run_in_java(&self, first: i64, count: u64) -> Java<()> {
        static RUN: Known =
            Known::on_object("java/util/stream/SundaLeaf", "runInJava", "(Ljava/util/function/Consumer;JJ)V");
        RUN.word(self.env(), &[self.object.0, self.chain.sink.0, first as u64, count]).map(drop)
    }

    fn has_ended(&self) -> Java<bool> {
        static ASK: Known = Known::on_object("java/util/stream/Sink", "cancellationRequested", "()Z");
        Ok(self.chain.searches && ASK.word(self.env(), &[self.chain.sink.0])? != 0)
    }

    fn plan(
        &self,
        jvm: &Jvm,
        vm: &mut Compilation,
        capabilities: Capabilities,
        frames: &[Activation],
    ) -> Result<Plan, Reason> {
        let plan = self.chain.plan(jvm, vm, capabilities, frames);
        plan.unwrap_or_else(|thrown| Err(Reason::JvmThrew(describe(self.env(), thrown))))
    }

    fn receiver(&self) -> Object {
        self.chain.sink
    }

    fn array(&self) -> Object {
        self.chain.array
    }

    fn new_buffer(&self, length: u32) -> Java<Object> {
        static BUFFER: Known = Known::on_class(SINKS, "buffer", "(I)[Ljava/lang/Object;");
        BUFFER.object(self.env(), &[length.into()])
    }

    /// To the last sink.
    fn deliver(&self, emitted: Emitted) -> Java<()> {
        static COUNT: Known = Known::on_class(SINKS, "count", "(Ljava/util/stream/ReduceOps$CountingSink;J)V");
        static DELIVER: Known = Known::on_class(SINKS, "deliver", "(Ljava/util/stream/Sink;JI[Ljava/lang/Object;)V");
        let sink = self.chain.last_sink;
        match emitted {
            Emitted::Count(count) => COUNT.word(self.env(), &[sink.0, count.into()]).map(drop),
            Emitted::Values { bytes, count, objects } => {
                DELIVER.word(self.env(), &[sink.0, bytes.as_ptr() as u64, count.into(), objects.0]).map(drop)
            }
        }
    }

    /// They are the spliterator's.
    fn skipped(&self, element: i64) -> Skipped {
        Skipped { source: self.object, element }
    }
}
