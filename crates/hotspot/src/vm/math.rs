//! The routines with which this VM computes `Math`'s functions. Each is tested against the method that it stands for.

use super::structs::symbol;
use crate::args;
use crate::jni::{Env, Java, JniMember, Object, Receiver};
use crate::jvmti::Tool;
use crate::known::Known;
use jvmti_bindings::sys::jvmti::jvmtiEnv;
use parking_lot::Mutex;
use std::ffi::{CStr, c_char, c_void};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;
use strum::IntoEnumIterator;
use sunda_front::MathSupport;
use sunda_host::Routine;
use sunda_ir::{MathFn, Op, Trace};
use sunda_platform::HOST;

/// The JVM computes these by itself even where it has no stub for them. On AArch64 it then calls its own copy of fdlibm, whose results
/// `StrictMath` is defined to have. So their bytecode will do there, if [it agrees](MathRoutines::differs_from_bytecode).
const NEVER_BYTECODE: [MathFn; 7] =
    [MathFn::Exp, MathFn::Log, MathFn::Log10, MathFn::Sin, MathFn::Cos, MathFn::Tan, MathFn::Pow];
/// Enough operands to tell a stub from `StrictMath`, which differs on one in thirty or more.
const TRIALS: u32 = 200;

/// The names and addresses of the VM's stubs.
static STUBS: Mutex<Vec<(String, u64)>> = Mutex::new(Vec::new());

/// The callback for JVMTI's `DynamicCodeGenerated`.
///
/// # Safety
/// `name` must be a string that ends in zero.
pub unsafe extern "system" fn on_stub(_: *mut jvmtiEnv, name: *const c_char, address: *const c_void, _: i32) {
    // SAFETY: the caller vouches for it.
    STUBS.lock().push((unsafe { CStr::from_ptr(name) }.to_string_lossy().to_lowercase(), address as u64));
}

pub(crate) struct MathRoutines {
    /// By function.
    routines: Vec<Option<Routine>>,
    /// The same. Each is made when a kernel first needs it.
    traces: Vec<OnceLock<Option<Trace>>>,
    /// Whether the JVM converts half floats as the processor does, and not as their bytecode says.
    pub has_hardware_halves: bool,
}

extern "C" fn remainder(x: f64, y: f64) -> f64 {
    x % y
}

impl MathRoutines {
    pub(super) fn find(env: Env, tool: Tool) -> MathRoutines {
        tool.list_stubs();
        let stubs = std::mem::take(&mut *STUBS.lock());
        let find = |function: MathFn| {
            let Some((class, name)) = function.method() else { return Some(Routine::Plain(remainder)) };
            let routine = if class == "java/lang/Math" {
                let names = [format!("libm{name}"), format!("libmd{name}"), format!("d{name}")];
                // Some JVMs put words around the name, as in `dexp_stub (stub gen)`.
                let is_named = |word: &str| names.iter().any(|name| name == word.trim_end_matches("_stub"));
                let address = stubs.iter().find(|(stub, _)| stub.split(' ').any(is_named))?.1;
                // SAFETY: these stubs follow the C convention.
                Routine::Plain(unsafe { std::mem::transmute::<u64, unsafe extern "C" fn(f64, f64) -> f64>(address) })
            } else {
                type Native = unsafe extern "C" fn(*mut c_void, *mut c_void, f64, f64) -> f64;
                let address = symbol(c"libjava.so", &format!("Java_java_lang_StrictMath_{name}"))?;
                // SAFETY: it is the native method of that name.
                Routine::Native(unsafe { std::mem::transmute::<u64, Native>(address) })
            };
            env.frame(|| agrees(env, routine, class, &name, function.arity())).ok()?.then_some(routine)
        };
        let has_hardware_halves = env.frame(|| has_hardware_halves(env)).unwrap_or(false);
        let traces = MathFn::iter().map(|_| OnceLock::new()).collect();
        MathRoutines { routines: MathFn::iter().map(find).collect(), traces, has_hardware_halves }
    }

    pub fn get(&self, function: MathFn) -> Option<Routine> {
        self.routines[function as usize]
    }

    pub fn traces_for(&self, func: &sunda_ir::Function) -> Vec<Trace> {
        let is_called = |&function: &MathFn| func.insts.values().any(|inst| inst.op == Op::Math(function));
        let trace = |function: MathFn| self.traces[function as usize].get_or_init(|| self.follow(function)).clone();
        MathFn::iter().filter(is_called).filter_map(trace).collect()
    }

    fn follow(&self, function: MathFn) -> Option<Trace> {
        let routine @ Routine::Plain(code) = self.get(function).filter(|_| HOST.has_all_math_stubs)? else {
            return None;
        };
        // Read this way, a wrong address is an error and no crash.
        let memory = File::open("/proc/self/mem").ok()?;
        let read = |address, bytes: &mut [u8]| memory.read_exact_at(bytes, address);
        let trace = sunda_routines::trace(function, code as usize as u64, &read, &|x, y| routine.call(x, y));
        trace.inspect_err(|error| log::debug!("the routine for {function} is not followed: {error}")).ok()
    }

    pub fn support(&self, function: MathFn) -> MathSupport {
        if self.get(function).is_some() {
            MathSupport::Routine
        } else if HOST.has_all_math_stubs && NEVER_BYTECODE.contains(&function) {
            MathSupport::Unknown
        } else {
            MathSupport::Bytecode
        }
    }

    /// Whether a method of `Math` gives other results than its bytecode, which calls its namesake in `StrictMath`.
    /// Each JDK has stubs for a few more.
    pub fn differs_from_bytecode(&self, env: Env, name: &str, descriptor: &str) -> Java<bool> {
        if !matches!(descriptor, "(D)D" | "(DD)D") {
            return Ok(false);
        }
        env.frame(|| {
            let Ok(strict) = Function::find(env, "java/lang/StrictMath", name, descriptor) else { return Ok(false) };
            let function = Function::find(env, "java/lang/Math", name, descriptor)?;
            Ok(!function.agrees_with(env, |x, y| strict.call(env, x, y))?)
        })
    }
}

/// A static method of one or two doubles.
struct Function(Object, JniMember);

impl Function {
    fn find(env: Env, class: &str, name: &str, descriptor: &str) -> Java<Function> {
        let class = env.find_class(class)?;
        Ok(Function(class, env.member(class, name, descriptor, true)?))
    }

    fn call(&self, env: Env, x: f64, y: f64) -> Java<f64> {
        let operands = args![x, y];
        let result = env.call(Receiver::Static(self.0), &self.1, &operands[..self.1.params().len()])?;
        Ok(f64::from_bits(result.expect("it gives a double").bits()))
    }

    fn agrees_with(&self, env: Env, other: impl Fn(f64, f64) -> Java<f64>) -> Java<bool> {
        for trial in 1..=TRIALS {
            let x = f64::from(trial).sqrt() / 7.3;
            let y = f64::from(trial) / 11.7;
            let theirs = self.call(env, x, y)?;
            let ours = other(x, y)?;
            if ours.to_bits() != theirs.to_bits() && !(ours.is_nan() && theirs.is_nan()) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn agrees(env: Env, routine: Routine, class: &str, name: &str, arity: usize) -> Java<bool> {
    let function = Function::find(env, class, name, &format!("({})D", "D".repeat(arity)))?;
    function.agrees_with(env, |x, y| Ok(routine.call(x, y)))
}

/// The two differ only for NaNs: the processor makes each one quiet, and drops the low bits of its payload.
fn has_hardware_halves(env: Env) -> Java<bool> {
    static WIDEN: Known = Known::on_class("java/lang/Float", "float16ToFloat", "(S)F");
    static NARROW: Known = Known::on_class("java/lang/Float", "floatToFloat16", "(F)S");
    Ok(WIDEN.bits(env, args![0x7C01])? == 0x7FC0_2000
        && NARROW.bits(env, args![f32::from_bits(0x7FC0_0001)])? == 0x7E00)
}
