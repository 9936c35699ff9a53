//! Reads a leaf's chain of sinks: whether its elements may run side by side, and what becomes of their values.

use crate::regions::region::Plan;
use sunda_front::{Emission, Entry, NoEffects, Request, Source};
use sunda_helpers::{sinks, source};
use sunda_hotspot::{Compilation, Env, Java, Jvm, Known, Object, args};
use sunda_ir::{BinaryOp, JavaType, Kind, Output, eval};
use sunda_kernel::Capabilities;
use sunda_reason::Reason;

pub const SINKS: &str = "java/util/stream/SundaSinks";

/// The stages whose sinks keep no state and pass on at most one value for each.
const STAGES: [&str; 10] = [
    "map",
    "mapToInt",
    "mapToLong",
    "mapToDouble",
    "mapToObj",
    "boxed",
    "asLongStream",
    "asDoubleStream",
    "filter",
    "peek",
];

/// The starts of the names of those that may pass on any number.
const EXPANDING: [&str; 2] = ["flatMap", "mapMulti"];
const KEYS: &str = "java/util/stream/SundaKeys";
const RELAY: &str = "java/util/stream/SundaRelay";

/// The objects are local handles.
pub struct Chain {
    pub env: Env,
    pub sink: Object,
    pub last_sink: Object,
    /// Null for a range.
    pub array: Object,
    pub shape: Shape,
}

/// What a [`Chain`] has beside its handles.
#[derive(Clone, Copy)]
pub struct Shape {
    /// One of the constants in [`sunda_helpers::source`].
    pub element: u16,
    /// Whether it ends when its last sink says so.
    pub stops_early: bool,
    /// Whether its last sink passes the values on to stages that must see effects in their order.
    pub is_ordered: bool,
}

/// What the last sink takes.
struct Ending {
    output: Output,
    /// Whether the values are indexes into a buffer of objects.
    takes_objects: bool,
}

impl Chain {
    /// See [`crate::regions::region::Planner::plan`].
    pub fn plan(
        &self,
        jvm: &Jvm,
        vm: &mut Compilation,
        capabilities: Capabilities,
        resumed: Option<Entry>,
    ) -> Java<Result<Plan, Reason>> {
        let expanding = match self.expanding_stage(jvm)? {
            Ok(expanding) => expanding,
            Err(unknown) => return Ok(Err(Reason::UnknownStage(unknown))),
        };
        let Ending { output, takes_objects } = self.ending(jvm, vm)?;
        let (output, emission) = match (expanding, output) {
            // No GPU multiplies atomically.
            (None, Output::Reduce(BinaryOp::Mul, kind)) if !capabilities.on_java_thread => {
                (Output::Ordered(kind), Emission::Once)
            }
            (None, _) => (output, Emission::Once),
            (Some(stage), _) if self.shape.stops_early || matches!(output, Output::Ordered(_)) => {
                return Ok(Err(Reason::UnknownStage(stage)));
            }
            (Some(stage), _) if !capabilities.on_java_thread => return Ok(Err(Reason::GpuStage(stage))),
            (Some(_), Output::Count) => (Output::Reduce(BinaryOp::Add, Kind::I64), Emission::Ones),
            (Some(_), _) => (output, Emission::Repeated),
        };
        if takes_objects && !capabilities.on_java_thread {
            return Ok(Err(Reason::GpuObjects));
        }
        let last_sink = vm.class_id(&jvm.class_of(self.env, self.last_sink)?);
        let entry = if resumed.is_some() { resumed } else { self.elements(jvm, vm)? };
        let Some(entry) = entry else { return Ok(Err(Reason::UnknownTerminal)) };
        let forbids_effects = if self.shape.is_ordered {
            Some(NoEffects::Ordered)
        } else if self.shape.stops_early {
            Some(NoEffects::Search)
        } else if !jvm.can_interpret() {
            Some(NoEffects::NoInterpreter)
        } else {
            None
        };
        let request = Request {
            entry,
            last_sink: (output != Output::Nothing).then_some(last_sink),
            output,
            emission,
            capabilities,
            last_sink_runs_program: matches!(output, Output::Ordered(_)) && self.last_sink_runs_program(jvm)?,
            forbids_effects,
            may_guess: false,
            doubts_guards: false,
            max_bytecodes: usize::MAX,
        };
        Ok(Ok(Plan { request, ignores_split: self.ignores_split(jvm, output)?, has_samples: true }))
    }

    /// It holds for all streams of an account.
    fn ignores_split(&self, jvm: &Jvm, output: Output) -> Java<bool> {
        let class = jvm.class_of(self.env, self.last_sink)?;
        Ok(match output {
            _ if self.shape.stops_early => false,
            Output::Nothing | Output::Count => true,
            Output::Ordered(_) => class.name.starts_with("java/util/stream/Nodes$"),
            // Each leaf starts from the identity, which a program may have chosen wrongly. Accounts tell apart 0, 1 and
            // others.
            Output::Reduce(op, kind) => {
                let fields = jvm.instance_fields(self.env, &class);
                let identity = fields.iter().find(|field| &*field.name == "val$identity");
                let identity = identity.map(|field| kind.normalize(field.bits_in(self.env, self.last_sink)));
                identity.is_none_or(|bits| eval::binary(op, kind, bits, bits) == bits)
            }
        })
    }

    /// A reduction's sink has its operator, or its accumulator, which is the JDK's own if it captures nothing.
    fn last_sink_runs_program(&self, jvm: &Jvm) -> Java<bool> {
        let Chain { env, last_sink, .. } = *self;
        let class = jvm.class_of(env, last_sink)?;
        if &*class.name == RELAY {
            return Ok(true);
        }
        for field in jvm.instance_fields(env, &class) {
            if matches!(&*field.name, "val$operator" | "val$accumulator" | "val$reducer")
                && let Some(function) = field.object_in(env, last_sink).non_null()
            {
                let class = jvm.class_of(env, function)?;
                return Ok(!class.is_jdk || !jvm.instance_fields(env, &class).is_empty());
            }
        }
        Ok(false)
    }

    /// The name of a stage that may pass on several values for one. The error has that of one which is not known.
    ///
    /// A sink's class is declared in its stage's, which is declared in the method that adds the stage.
    fn expanding_stage(&self, jvm: &Jvm) -> Java<Result<Option<String>, String>> {
        static DOWNSTREAM: Known = Known::on_class(SINKS, "downstream", "(Ljava/lang/Object;)Ljava/lang/Object;");
        let Chain { env, mut sink, .. } = *self;
        let mut expanding = None;
        while let Some(next) = DOWNSTREAM.object(env, args![sink])?.non_null() {
            let class = jvm.class_of(env, sink)?;
            let stage = class.declared_in(jvm, env)?.map(|(stage, _)| stage.declared_in(jvm, env)).transpose()?;
            match stage.flatten().and_then(|(_, name)| name) {
                _ if &*class.name == KEYS => {}
                Some(name) if STAGES.contains(&&*name) => {}
                Some(name) if EXPANDING.iter().any(|start| name.starts_with(start)) => expanding = Some(name),
                name => return Ok(Err(name.unwrap_or(class.name.replace('/', ".")))),
            }
            sink = next;
        }
        Ok(Ok(expanding))
    }

    /// The last sink of a search is compiled too, so it takes nothing from the kernel.
    fn ending(&self, jvm: &Jvm, vm: &mut Compilation) -> Java<Ending> {
        static TAKES: Known = Known::on_class(SINKS, "takes", "(Ljava/lang/Object;)C");
        let mut numbers =
            |kind| self.operator(jvm, vm, kind).map_or(Output::Ordered(kind), |op| Output::Reduce(op, kind));
        let output = match TAKES.bits(self.env, args![self.last_sink])? as i64 {
            _ if self.shape.stops_early && !self.shape.is_ordered => Output::Nothing,
            sinks::NOTHING => Output::Nothing,
            sinks::COUNT => Output::Count,
            sinks::INTS => numbers(Kind::I32),
            sinks::LONGS => numbers(Kind::I64),
            sinks::DOUBLES => numbers(Kind::F64),
            sinks::OBJECTS => return Ok(Ending { output: Output::Ordered(Kind::I32), takes_objects: true }),
            other => panic!("no sink takes {other}"),
        };
        Ok(Ending { output, takes_objects: false })
    }

    /// That of a `reduce`, if its values may be combined in any order.
    fn operator(&self, jvm: &Jvm, vm: &mut Compilation, kind: Kind) -> Option<BinaryOp> {
        let Chain { env, last_sink, .. } = *self;
        let class = jvm.class_of(env, last_sink).ok()?;
        if !kind.is_int() || !class.name.starts_with("java/util/stream/ReduceOps$") {
            return None;
        }
        let field = jvm.instance_fields(env, &class).into_iter().find(|field| &*field.name == "val$operator")?;
        let operator = field.object_in(env, last_sink).non_null()?;
        let (name, descriptor) = if kind == Kind::I32 { ("applyAsInt", "(II)I") } else { ("applyAsLong", "(JJ)J") };
        let apply = jvm.find_method(env, &jvm.class_of(env, operator).ok()?, name, descriptor)?;
        let receiver = vm.sample(operator);
        let apply = vm.method_id(&apply);
        sunda_front::operator(vm, receiver, apply, kind)
    }

    fn elements(&self, jvm: &Jvm, vm: &mut Compilation) -> Java<Option<Entry>> {
        let Chain { env, sink, array, shape, .. } = *self;
        let (ty, descriptor) = match shape.element.into() {
            source::INT => (JavaType::Int, "(I)V"),
            source::LONG => (JavaType::Long, "(J)V"),
            source::DOUBLE => (JavaType::Double, "(D)V"),
            source::OBJECT => (JavaType::Object, "(Ljava/lang/Object;)V"),
            other => panic!("no source has elements of type {other}"),
        };
        let source = array.non_null().map_or(Source::Range(ty.kind()), |array| Source::Array(ty, vm.sample(array)));
        let accept = jvm.find_method(env, &jvm.class_of(env, sink)?, "accept", descriptor);
        Ok(accept.map(|accept| Entry::Elements { source, sink: vm.sample(sink), accept: vm.method_id(&accept) }))
    }
}
