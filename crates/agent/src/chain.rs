//! Reads a leaf's chain of sinks: whether its elements may run side by side, and what becomes of their values.

use crate::leaf::{Leaf, SINKS};
use sunda_front::{Entry, Request, Resumed, ResumedScope, Source};
use sunda_hotspot::{Activation, Compilation, Java, Jvm, Known, Object, Value, describe};
use sunda_ir::{BinaryOp, JavaType, Kind, Output, eval};
use sunda_kernel::Target;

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

/// What to compile for whole elements, or for one that goes on from `frames`. An error says why nothing can be.
pub fn request(
    jvm: &Jvm,
    vm: &mut Compilation,
    leaf: &Leaf,
    target: Target,
    frames: &[Activation],
) -> Result<Request, String> {
    let mut chain = Chain { jvm, vm, leaf };
    chain
        .request(target, frames)
        .unwrap_or_else(|thrown| Err(format!("looking at it threw {}", describe(leaf.env, thrown))))
}

/// Whether the stream's result would be the same however it was split. That holds for all streams of a site.
pub fn ignores_split(jvm: &Jvm, leaf: &Leaf, output: Output) -> Java<bool> {
    let (env, class) = (leaf.env, jvm.class_of(leaf.env, leaf.last_sink)?);
    Ok(match output {
        _ if leaf.searches => false,
        Output::Nothing | Output::Count => true,
        Output::Ordered(_) => class.name.starts_with("java/util/stream/Nodes$"),
        // Each leaf starts from the identity, which a program may have chosen wrongly. Sites tell apart 0, 1 and others.
        Output::Reduce(op, kind) => {
            let identity = jvm.instance_fields(env, &class).into_iter().find(|field| &*field.name == "val$identity");
            let identity = identity.map(|field| kind.normalize(field.bits_in(env, leaf.last_sink)));
            identity.is_none_or(|bits| eval::binary(op, kind, bits, bits) == bits)
        }
    })
}

struct Chain<'a, 'b> {
    jvm: &'a Jvm,
    vm: &'a mut Compilation<'b>,
    leaf: &'a Leaf,
}

impl Chain<'_, '_> {
    fn request(&mut self, target: Target, frames: &[Activation]) -> Java<Result<Request, String>> {
        if let Some(stage) = self.unknown_stage()? {
            return Ok(Err(format!("it has the stage {stage}, which does not run in lanes")));
        }
        let (output, takes_objects) = self.output()?;
        if takes_objects && target != Target::Cpu {
            return Ok(Err("it passes objects to its terminal operation, which a GPU cannot".into()));
        }
        let last_sink = self.vm.class_id(&self.jvm.class_of(self.leaf.env, self.leaf.last_sink)?);
        let entry = match frames {
            [] => self.elements()?,
            _ => Some(Entry::Resume(frames.iter().map(|frame| self.resumed(frame)).collect())),
        };
        let last_sink = (output != Output::Nothing).then_some(last_sink);
        let Some(entry) = entry else { return Ok(Err("its first sink takes no elements".into())) };
        let last_sink_runs_program = matches!(output, Output::Ordered(_)) && self.last_sink_runs_program()?;
        let forbids_effects = if self.leaf.searches {
            Some(sunda_front::NoEffects::Search)
        } else if !self.jvm.can_interpret() {
            Some(sunda_front::NoEffects::NoInterpreter)
        } else {
            None
        };
        Ok(Ok(Request {
            entry,
            last_sink,
            output,
            capabilities: target.capabilities(),
            last_sink_runs_program,
            forbids_effects,
            may_guess: false,
        }))
    }

    /// A reduction's sink has its operator, or its accumulator, which is the JDK's own if it captures nothing.
    fn last_sink_runs_program(&self) -> Java<bool> {
        let (jvm, env, sink) = (self.jvm, self.leaf.env, self.leaf.last_sink);
        for field in jvm.instance_fields(env, &jvm.class_of(env, sink)?) {
            if matches!(&*field.name, "val$operator" | "val$accumulator" | "val$reducer")
                && let Some(function) = field.object_in(env, sink).non_null()
            {
                let class = jvm.class_of(env, function)?;
                return Ok(!class.is_jdk || !jvm.instance_fields(env, &class).is_empty());
            }
        }
        Ok(false)
    }

    /// A sink's class is declared in its stage's, which is declared in the method that adds the stage.
    fn unknown_stage(&self) -> Java<Option<String>> {
        static DOWNSTREAM: Known = Known::on_class(SINKS, "downstream", "(Ljava/lang/Object;)Ljava/lang/Object;");
        let (jvm, env) = (self.jvm, self.leaf.env);
        let mut sink = self.leaf.sink;
        while let Some(next) = DOWNSTREAM.object(env, &[sink.0])?.non_null() {
            let class = jvm.class_of(env, sink)?;
            let stage = class.declared_in(jvm, env)?.map(|(stage, _)| stage.declared_in(jvm, env)).transpose()?;
            match stage.flatten().and_then(|(_, name)| name) {
                Some(name) if STAGES.contains(&&*name) => sink = next,
                name => return Ok(Some(name.unwrap_or(class.name.replace('/', ".")))),
            }
        }
        Ok(None)
    }

    /// Also says whether the values are indexes into a buffer of objects. The last sink of a search is compiled too.
    fn output(&mut self) -> Java<(Output, bool)> {
        static TAKES: Known = Known::on_class(SINKS, "takes", "(Ljava/lang/Object;)C");
        let kind = match TAKES.word(self.leaf.env, &[self.leaf.last_sink.0])? as u8 {
            _ if self.leaf.searches => return Ok((Output::Nothing, false)),
            b'V' => return Ok((Output::Nothing, false)),
            b'N' => return Ok((Output::Count, false)),
            b'I' => Kind::I32,
            b'J' => Kind::I64,
            b'D' => Kind::F64,
            _ => return Ok((Output::Ordered(Kind::I32), true)),
        };
        Ok((self.operator(kind).map_or(Output::Ordered(kind), |op| Output::Reduce(op, kind)), false))
    }

    /// That of a `reduce`, if its values may be combined in any order.
    fn operator(&mut self, kind: Kind) -> Option<BinaryOp> {
        let (jvm, env, sink) = (self.jvm, self.leaf.env, self.leaf.last_sink);
        let class =
            jvm.class_of(env, sink).ok().filter(|class| class.name.starts_with("java/util/stream/ReduceOps$"))?;
        let field = jvm.instance_fields(env, &class).into_iter().find(|field| &*field.name == "val$operator")?;
        let operator = field.object_in(env, sink).non_null()?;
        let (name, descriptor) = if kind == Kind::I32 { ("applyAsInt", "(II)I") } else { ("applyAsLong", "(JJ)J") };
        let apply =
            jvm.find_method(env, &jvm.class_of(env, operator).ok()?, name, descriptor).filter(|_| kind.is_int())?;
        let (receiver, apply) = (self.vm.sample(operator), self.vm.method_id(&apply));
        sunda_front::operator(self.vm, receiver, apply, kind)
    }

    fn elements(&mut self) -> Java<Option<Entry>> {
        let Leaf { env, sink, array, element, .. } = *self.leaf;
        let (ty, descriptor) = match element {
            b'I' => (JavaType::Int, "(I)V"),
            b'J' => (JavaType::Long, "(J)V"),
            b'D' => (JavaType::Double, "(D)V"),
            _ => (JavaType::Object, "(Ljava/lang/Object;)V"),
        };
        let source =
            array.non_null().map_or(Source::Range(ty.kind()), |array| Source::Array(ty, self.vm.sample(array)));
        let accept = self.jvm.find_method(env, &self.jvm.class_of(env, sink)?, "accept", descriptor);
        Ok(accept.map(|accept| Entry::Elements {
            source,
            sink: self.vm.sample(sink),
            accept: self.vm.method_id(&accept),
        }))
    }

    fn resumed(&mut self, frame: &Activation) -> ResumedScope {
        let method = self.vm.body_id(&frame.body);
        let mut slot = |value: &Value, is_live: bool| match value.kind().filter(|_| is_live) {
            Some(kind) => {
                let object = Object::non_null(value.object()).filter(|_| kind == Kind::Ref);
                Resumed::Value(kind, object.map(|object| self.vm.sample(object)))
            }
            None => Resumed::Dead,
        };
        let locals =
            frame.locals.iter().enumerate().map(|(index, local)| slot(local, frame.code.is_live(frame.bci, index)));
        let locals = locals.collect();
        ResumedScope {
            method,
            bci: frame.bci,
            locals,
            stack: frame.stack.iter().map(|value| slot(value, true)).collect(),
        }
    }
}
