//! One leaf of a stream's fork/join tree, and the ways back into its Java side.

use crate::prepared::Prepared;
use sunda_hotspot::{Env, Java, Known, Object, Skipped};
use sunda_ir::Output;

pub const SINKS: &str = "java/util/stream/SundaSinks";

/// The objects are local handles.
pub struct Leaf {
    pub env: Env,
    /// The `SundaLeaf`.
    pub object: Object,
    pub sink: Object,
    pub last_sink: Object,
    /// Null for a range.
    pub array: Object,
    /// The first letter of an element's descriptor.
    pub element: u8,
    pub stream_size: u64,
    /// With a larger grain, the stream would not have a leaf for each processor.
    pub most_grain: u64,
    /// Whether it is an unsplit stream, which runs in one launch on a GPU or not at all.
    pub is_whole: bool,
    /// Whether it ends when its last sink says so. A kernel then only skips the elements that have no effect.
    pub searches: bool,
}

impl Leaf {
    /// `first` is a value of a range, or an index of an array.
    pub fn run_in_java(&self, first: i64, count: u64) -> Java<()> {
        static RUN: Known =
            Known::on_object("java/util/stream/SundaLeaf", "runInJava", "(Ljava/util/function/Consumer;JJ)V");
        RUN.word(self.env, &[self.object.0, self.sink.0, first as u64, count]).map(drop)
    }

    /// The spliterator's frames, while it runs the element of this value or index.
    pub fn skipped(&self, element: i64) -> Skipped {
        Skipped { source: self.object, element }
    }

    pub fn has_ended(&self) -> Java<bool> {
        static ASK: Known = Known::on_object("java/util/stream/Sink", "cancellationRequested", "()Z");
        Ok(self.searches && ASK.word(self.env, &[self.sink.0])? != 0)
    }

    /// Hands the last sink what stands for `count` emitted values: their number, what they reduce to, or themselves,
    /// from index `first` of the kernel's buffer on.
    pub fn deliver(&self, kernel: &Prepared, count: u32, reduced: u64, first: u32) -> Java<()> {
        static COUNT: Known = Known::on_class(SINKS, "count", "(Ljava/util/stream/ReduceOps$CountingSink;J)V");
        static DELIVER: Known = Known::on_class(SINKS, "deliver", "(Ljava/util/stream/Sink;JI[Ljava/lang/Object;)V");
        let deliver = |address, count: u32| {
            DELIVER.word(self.env, &[self.last_sink.0, address, count.into(), kernel.objects.0]).map(drop)
        };
        match kernel.loaded.kernel.tables().output {
            _ if count == 0 => Ok(()),
            Output::Nothing => Ok(()),
            Output::Count => COUNT.word(self.env, &[self.last_sink.0, count.into()]).map(drop),
            Output::Reduce(..) => deliver(&raw const reduced as u64, 1),
            Output::Ordered(kind) => {
                deliver(kernel.buffer.as_ptr() as u64 + u64::from(first) * u64::from(kind.bits() / 8), count)
            }
        }
    }
}
