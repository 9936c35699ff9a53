//! The code of a method and the constants that it refers to, as of one redefinition of its class.

use super::resolve::Link;
use super::{Class, Method, access};
use crate::Jvm;
use crate::interpreter::{Continuations, StandIn};
use crate::jni::{Env, Id, Java};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use sunda_bytecode::{Code, Constant, ConstantPool, Instruction, Signature};
use sunda_front::library;
use sunda_ir::MathFn;
use sunda_reason::Construct;

pub(super) struct Version {
    pool: Arc<Pool>,
    bodies: FxHashMap<Id, Arc<Body>>,
}

pub struct Pool {
    pub class: Arc<Class>,
    pub constants: Arc<ConstantPool>,
    pub(crate) redefinitions: u64,
    /// What each constant has been resolved to.
    pub(super) links: Box<[OnceLock<Link>]>,
}

pub struct Body {
    pub method: Method,
    pub pool: Arc<Pool>,
    /// No other body has it, even after this one is gone.
    pub serial: u64,
    /// Or why neither a kernel nor the interpreter may run it.
    pub code: Result<Arc<Code>, Construct>,
    pub(crate) signature: Signature,
    /// For each `invokedynamic`, by its constant: the bootstrap method and its arguments.
    pub(crate) bootstraps: FxHashMap<u16, Vec<u16>>,
    pub(crate) file: Option<String>,
    /// By line.
    pub(crate) stand_ins: Mutex<FxHashMap<Option<u32>, StandIn>>,
    pub(crate) continuations: Mutex<Continuations>,
    lines: Vec<(u32, u32)>,
    /// If it is an [excerpt](Jvm::excerpt): the code of all the method, which HotSpot's profile is about.
    pub(crate) whole: Option<Arc<Code>>,
}

/// Such as `java.lang.Math.sqrt`.
pub(super) fn full_name(method: &Method) -> String {
    format!("{}.{}", method.class.java_name(), method.name)
}

fn unsupported(method: &Method, error: sunda_bytecode::Error) -> Construct {
    Construct::UnsupportedBytecode { method: full_name(method), error: error.to_string() }
}

impl Body {
    /// Whether its class has not been redefined since it was read.
    pub fn is_current(&self, env: Env) -> bool {
        self.pool.class.redefinitions(env).is_ok_and(|now| now == self.pool.redefinitions)
    }

    pub fn line(&self, bci: u32) -> Option<u32> {
        self.lines.iter().filter(|(start, _)| *start <= bci).max_by_key(|(start, _)| *start).map(|(_, line)| *line)
    }

    /// Such as `NBody.java:10`, or the class and the method where there is no debug information.
    pub fn place(&self, bci: u32) -> String {
        match (&self.file, self.line(bci)) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            _ => full_name(&self.method),
        }
    }

    /// Such as `java.lang.Math.sqrt`.
    pub fn name(&self) -> String {
        full_name(&self.method)
    }

    pub fn names(&self) -> sunda_dump::MethodNames {
        let name = full_name(&self.method);
        sunda_dump::MethodNames { name, file: self.file.clone(), lines: self.lines.clone() }
    }
}

impl Jvm {
    pub fn body(&self, env: Env, method: &Method) -> Java<Arc<Body>> {
        let class = &method.class;
        loop {
            let pool = self.pool(env, class)?;
            let is_same = |version: &&mut Version| Arc::ptr_eq(&version.pool, &pool);
            let known = class.version.lock().as_mut().filter(is_same).and_then(|it| it.bodies.get(&method.id).cloned());
            if let Some(body) = known {
                return Ok(body);
            }
            let body = Arc::new(self.read_body(env, method, pool.clone())?);
            // Otherwise the code and the constants may be of different versions.
            if class.redefinitions(env)? == pool.redefinitions
                && let Some(version) = class.version.lock().as_mut().filter(is_same)
            {
                return Ok(version.bodies.entry(method.id).or_insert(body).clone());
            }
        }
    }

    /// That of the class as it is now.
    pub(crate) fn pool(&self, env: Env, class: &Arc<Class>) -> Java<Arc<Pool>> {
        loop {
            let redefinitions = class.redefinitions(env)?;
            let known = class.version.lock().as_ref().map(|version| version.pool.clone());
            if let Some(pool) = known.filter(|pool| pool.redefinitions == redefinitions) {
                return Ok(pool);
            }
            let pool = self.read_pool(env, class, redefinitions)?;
            if class.redefinitions(env)? == redefinitions {
                let mut version = class.version.lock();
                version.take_if(|version| version.pool.redefinitions != redefinitions);
                return Ok(version.get_or_insert_with(|| Version { pool, bodies: FxHashMap::default() }).pool.clone());
            }
        }
    }

    fn read_pool(&self, env: Env, class: &Arc<Class>, redefinitions: u64) -> Java<Arc<Pool>> {
        let parse = |(count, bytes): (u16, Vec<u8>)| Some((count, Arc::new(ConstantPool::parse(count, &bytes).ok()?)));
        let read = self.tool.constant_pool(class.mirror).and_then(parse);
        let (count, constants) = read.ok_or_else(|| crate::fault(env, "JVMTI gives no constant pool"))?;
        let links = (0..count).map(|_| OnceLock::new()).collect();
        Ok(Arc::new(Pool { class: class.clone(), constants, redefinitions, links }))
    }

    fn read_body(&self, env: Env, method: &Method, pool: Arc<Pool>) -> Java<Body> {
        let code = self.why_not_inlined(env, method)?.map_or_else(|| self.read_code(env, method, &pool.constants), Err);
        self.new_body(env, method, pool, code)
    }

    /// A part of a method that is running, as a body of its own. The real frame holds the method's lock, if it has one.
    pub fn excerpt(
        &self,
        env: Env,
        method: &Method,
        cut: impl FnOnce(&Code) -> Result<Code, sunda_bytecode::Error>,
    ) -> Java<Arc<Body>> {
        let pool = self.pool(env, &method.class)?;
        let whole = self.read_code(env, method, &pool.constants).map(Arc::new);
        let part = whole.clone().and_then(|whole| cut(&whole).map_err(|error| unsupported(method, error)));
        Ok(Arc::new(Body { whole: whole.ok(), ..self.new_body(env, method, pool, part)? }))
    }

    fn new_body(&self, env: Env, method: &Method, pool: Arc<Pool>, code: Result<Code, Construct>) -> Java<Body> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let mut bootstraps = FxHashMap::default();
        let mut code = code.and_then(|code| {
            bootstraps = self.read_bootstraps(env, method, &pool.constants, &code)?;
            Ok(Arc::new(code))
        });
        if let Ok(inlinable) = &code
            && !method.class.is_jdk
            && let Some(callee) = self.call_that_needs_its_caller(env, &pool, inlinable)?
        {
            code = Err(Construct::CallerInspected { method: full_name(method), callee });
        }
        Ok(Body {
            method: method.clone(),
            pool,
            serial: SERIALS.fetch_add(1, Ordering::Relaxed),
            code,
            signature: Signature::parse(&method.descriptor).map_err(|error| crate::fault(env, &error.to_string()))?,
            bootstraps,
            file: self.tool.source_file(method.class.mirror),
            stand_ins: Mutex::default(),
            continuations: Mutex::default(),
            lines: self.tool.lines(method.id).unwrap_or_default(),
            whole: None,
        })
    }

    /// What can be told without its bytecode.
    fn why_not_inlined(&self, env: Env, method: &Method) -> Java<Option<Construct>> {
        let name = || full_name(method);
        Ok(Some(match library::why_closed(&method.class.name, &method.name) {
            Some(why) => why,
            None if method.is(access::NATIVE) => Construct::NativeMethod { method: name() },
            None if method.is(access::ABSTRACT) => Construct::AbstractMethod { method: name() },
            None if method.is(access::SYNCHRONIZED) && !library::may_drop_lock(&method.class.name, &method.name) => {
                Construct::SynchronizedMethod { method: name() }
            }
            None if method.is_caller_sensitive(env)? => Construct::CallerSensitive { method: name() },
            None if self.has_unknown_routine(env, method)? => Construct::UnknownMathRoutine { method: name() },
            None => return Ok(None),
        }))
    }

    /// The front end asks for no code where it has found the routine.
    fn has_unknown_routine(&self, env: Env, method: &Method) -> Java<bool> {
        let is_found = MathFn::of_method(&method.class.name, &method.name).and_then(|known| self.facts.math.get(known));
        Ok(&*method.class.name == "java/lang/Math"
            && is_found.is_none()
            && self.facts.math.differs_from_bytecode(env, &method.name, &method.descriptor)?)
    }

    /// With none of the hooks that its loops may have.
    pub(crate) fn read_code(&self, env: Env, method: &Method, pool: &ConstantPool) -> Result<Code, Construct> {
        let unreadable = || Construct::UnreadableMethod { method: full_name(method) };
        let (bytes, locals) = self.tool.bytecode(method.id).ok_or_else(unreadable)?;
        // Only the interpreter runs handlers.
        let handlers = match self.facts.methods {
            Some(methods) => methods.handlers(self.thread(env), method.key()).ok_or_else(unreadable)?,
            None => Vec::new(),
        };
        let code = Code::decode(&bytes, locals, handlers).and_then(|code| code.without_hooks(pool));
        code.map_err(|error| unsupported(method, error))
    }

    /// Refuses code with a constant or a call site that the interpreter could only link a second time, visibly.
    fn read_bootstraps(
        &self,
        env: Env,
        method: &Method,
        pool: &ConstantPool,
        code: &Code,
    ) -> Result<FxHashMap<u16, Vec<u16>>, Construct> {
        let name = || full_name(method);
        let unreadable = || Construct::UnreadableMethod { method: name() };
        let mut bootstraps = FxHashMap::default();
        let named =
            |index| pool.member(index).and_then(|member| Ok((pool.class_name(member.class)?, member.name))).ok();
        let is_dynamic = |index: &u16| *pool.get(*index) == Constant::Dynamic;
        for (_, instruction) in &code.instructions {
            match *instruction {
                Instruction::Ldc(index) if is_dynamic(&index) => {
                    return Err(Construct::DynamicConstant { method: name() });
                }
                Instruction::Invoke(_, index) if named(index) == Some(("java/lang/invoke/MethodHandles", "lookup")) => {
                    return Err(Construct::MethodHandlesLookup { method: name() });
                }
                Instruction::InvokeDynamic(index) => {
                    let Constant::InvokeDynamic { bootstrap, .. } = *pool.get(index) else { continue };
                    let sites =
                        self.facts.call_sites.ok_or_else(|| Construct::UnreadableCallSite { method: name() })?;
                    let constants =
                        sites.bootstrap(self.thread(env), method.key(), bootstrap).ok_or_else(unreadable)?;
                    let is_jdk = |member| named(member).is_some_and(|(class, _)| class.starts_with("java/lang/"));
                    let is_plain =
                        matches!(*pool.get(constants[0]), Constant::MethodHandle { member, .. } if is_jdk(member));
                    if !is_plain || constants.iter().any(is_dynamic) {
                        return Err(Construct::CustomCallSite { method: name() });
                    }
                    bootstraps.insert(index, constants);
                }
                _ => {}
            }
        }
        Ok(bootstraps)
    }

    /// The innermost frame of this thread that is not the JDK's.
    pub fn user_frame(&self, env: Env) -> Option<(Arc<Body>, u32)> {
        let frames = (0..).map_while(|depth| self.tool.frame(depth));
        let mut frames = frames.filter_map(|frame| Some((self.method(env, frame.method)?, frame.bci)));
        let (method, bci) = frames.find(|(method, _)| !method.class.is_jdk && !method.class.is_hidden())?;
        Some((self.body(env, &method).ok()?, bci))
    }

    /// It makes a local handle, which keeps the class alive. An old version of a redefined method is not found.
    pub fn method(&self, env: Env, id: Id) -> Option<Method> {
        let class = self.class(env, self.tool.holder(id)?).ok()?;
        self.methods(env, &class).into_iter().find(|method| method.id == id)
    }
}
