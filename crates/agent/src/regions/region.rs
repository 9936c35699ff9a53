//! What may become a kernel.

use std::sync::Arc;
use sunda_front::{Entry, Request};
use sunda_hotspot::{Body, Compilation, Env, Java, Jvm, Object, Skipped};
use sunda_kernel::Capabilities;
use sunda_reason::Reason;

/// Code that runs once for each of a range of *elements*, as it is offered to the core on one thread. An element is
/// known by its number: a value of a range, or an index of an array. The objects that it gives are local handles.
pub trait Region {
    fn env(&self) -> Env;

    fn extent(&self) -> Extent;

    fn order(&self) -> Order;

    /// What another thread needs in order to have a kernel compiled. The objects start with the receiver.
    fn planner(&self) -> (Box<dyn Planner>, Vec<Object>);

    /// The object whose method runs an element. A kernel holds only for its class.
    fn receiver(&self) -> Object;

    /// The object that takes what elements emit, or null.
    fn recipient(&self) -> Object {
        Object::NULL
    }

    /// The array that the elements come from, or null.
    fn array(&self) -> Object {
        Object::NULL
    }

    /// An array in which a kernel can put so many objects that it emits, if it does.
    fn new_buffer(&self, _length: u32) -> Java<Object> {
        Ok(Object::NULL)
    }

    /// Takes what elements have emitted in a kernel, if they do. It is called in their order.
    fn deliver(&self, _emitted: Emitted) -> Java<()> {
        Ok(())
    }

    /// The frames that Java would have between the region's caller and this element, for stack traces.
    fn skipped(&self, element: i64) -> Skipped;

    /// See [`sunda_hotspot::Interpreter::callers`].
    fn callers(&self) -> &[(Arc<Body>, u32)] {
        &[]
    }
}

/// A region whose elements the core can have Java run.
pub trait Elements: Region {
    /// Runs so many elements as the program would have without Sunda.
    fn run_in_java(&self, first: i64, count: u64) -> Java<()>;

    /// Whether no more elements are wanted. That happens only with [`Order::UntilEnded`].
    fn has_ended(&self) -> Java<bool>;

    /// Asks the loop around it, if any, to keep its data on a GPU. Says whether one will from its next iteration on.
    fn invite_loop(&self) -> bool;

    /// For a whole region that is about to be turned down: its parts are to take their values from [there](super::ahead).
    fn share_computed(&self, number: u64) -> Java<()>;
}

/// Knows a region's code, and none of its handles.
pub trait Planner: Send {
    /// What to compile for a device: whole elements, unless one is to be `resumed`. The objects are those that
    /// [`Region::planner`] gave.
    fn plan(
        &self,
        jvm: &Jvm,
        vm: &mut Compilation,
        objects: &[Object],
        capabilities: Capabilities,
        resumed: Option<Entry>,
    ) -> Result<Plan, Reason>;
}

/// How large one run of a region is. That may be shared among threads, so that each is offered a *part*.
#[derive(Clone, Copy)]
pub struct Extent {
    /// In all parts together.
    pub elements: u64,
    /// What each processor would get of them, if they were shared evenly.
    pub fair_share: u64,
    /// Whether this is all of it, offered before it is shared. It then starts on a GPU, or is turned down.
    pub is_whole: bool,
}

/// What a kernel must keep of the order of the elements. What they emit is always delivered in order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// Elements may run side by side, as they may on several threads.
    Any,
    /// Any element may end the region, and none after it may leave a trace. A kernel only skips those with no effect.
    UntilEnded,
    /// The elements are the iterations of a plain loop, and must seem to run one after another.
    Sequential,
}

pub struct Plan {
    pub request: Request,
    /// Whether the result would be the same however the region was cut into parts.
    pub ignores_split: bool,
    /// Whether the front end has live objects to look at.
    pub has_samples: bool,
}

/// What stands for some emitted values.
pub enum Emitted<'a> {
    /// Only their number counts.
    Count(u32),
    /// So many values of the kernel's kind, side by side. Unless `objects` is null, they are indexes into it.
    Values { bytes: &'a [u8], count: u32, objects: Object },
}
