//! Reads a leaf's chain of sinks: whether its elements may run side by side, and what becomes of their values.

use crate::regions::region::Plan;
use sunda_front::{Entry, NoEffects, Request, Source};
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

/// The objects are local handles.
pub struct Chain {
    pub env: Env,
    pub sink: Object,
    pub last_sink: Object,
    /// Null for a range.
    pub array: Object,
    /// One of the constants in [`sunda_helpers::source`].
    pub element: u16,
    /// Whether it ends when its last sink says so.
    pub searches: bool,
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
        if let Some(stage) = self.unknown_stage(jvm)? {
            return Ok(Err(Reason::UnknownStage(stage)));
        }
        let Ending { output, takes_objects } = self.ending(jvm, vm)?;
        if takes_objects && !capabilities.on_java_thread {
            return Ok(Err(Reason::GpuObjects));
        }
        let last_sink = vm.class_id(&jvm.class_of(self.env, self.last_sink)?);
        let entry = if resumed.is_some() { resumed } else { self.elements(jvm, vm)? };
        let Some(entry) = entry else { return Ok(Err(Reason::UnknownTerminal)) };
        let forbids_effects = if self.searches {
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
            capabilities,
            last_sink_runs_program: matches!(output, Output::Ordered(_)) && self.last_sink_runs_program(jvm)?,
            forbids_effects,
            may_guess: false,
            doubts_guards: false,
            max_bytecodes: usize::MAX,
        };
        Ok(Ok(Plan { request, ignores_split: self.ignores_split(jvm, output)? }))
    }

    /// It holds for all streams of an account.
    fn ignores_split(&self, jvm: &Jvm, output: Output) -> Java<bool> {
        let class = jvm.class_of(self.env, self.last_sink)?;
        Ok(match output {
            _ if self.searches => false,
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
        for field in jvm.instance_fields(env, &jvm.class_of(env, last_sink)?) {
            if matches!(&*field.name, "val$operator" | "val$accumulator" | "val$reducer")
                && let Some(function) = field.object_in(env, last_sink).non_null()
            {
                let class = jvm.class_of(env, function)?;
                return Ok(!class.is_jdk || !jvm.instance_fields(env, &class).is_empty());
            }
        }
        Ok(false)
    }

    /// A sink's class is declared in its stage's, which is declared in the method that adds the stage.
    fn unknown_stage(&self, jvm: &Jvm) -> Java<Option<String>> {
        static DOWNSTREAM: Known = Known::on_class(SINKS, "downstream", "(Ljava/lang/Object;)Ljava/lang/Object;");
        let Chain { env, mut sink, .. } = *self;
        while let Some(next) = DOWNSTREAM.object(env, args![sink])?.non_null() {
            let class = jvm.class_of(env, sink)?;
            let stage = class.declared_in(jvm, env)?.map(|(stage, _)| stage.declared_in(jvm, env)).transpose()?;
            match stage.flatten().and_then(|(_, name)| name) {
                Some(name) if STAGES.contains(&&*name) => sink = next,
                name => return Ok(Some(name.unwrap_or(class.name.replace('/', ".")))),
            }
        }
        Ok(None)
    }

    /// The last sink of a search is compiled too, so it takes nothing from the kernel.
    fn ending(&self, jvm: &Jvm, vm: &mut Compilation) -> Java<Ending> {
        static TAKES: Known = Known::on_class(SINKS, "takes", "(Ljava/lang/Object;)C");
        let mut numbers =
            |kind| self.operator(jvm, vm, kind).map_or(Output::Ordered(kind), |op| Output::Reduce(op, kind));
        let output = match TAKES.bits(self.env, args![self.last_sink])? as i64 {
            _ if self.searches => Output::Nothing,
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
        let Chain { env, sink, array, element, .. } = *self;
        let (ty, descriptor) = match element.into() {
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
