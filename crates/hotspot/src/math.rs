//! The routines with which this VM computes `Math`'s functions. Each is tested against the method that it stands for.

use crate::jni::{Env, Java, Receiver};
use crate::jvmti::Tool;
use crate::structs::symbol;
use jvmti_bindings::sys::jvmti::jvmtiEnv;
use parking_lot::Mutex;
use std::ffi::{CStr, c_char, c_void};
use strum::IntoEnumIterator;
use sunda_front::MathSupport;
use sunda_host::Routine;
use sunda_ir::{JavaType, MathFn};

/// The first JDK with stubs for `tanh` and `cbrt`. Older ones use `StrictMath`.
const MORE_STUBS_SINCE: u32 = 25;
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
    version: u32,
    /// By function.
    routines: Vec<Option<Routine>>,
}

extern "C" fn remainder(x: f64, y: f64) -> f64 {
    x % y
}

impl MathRoutines {
    pub fn find(env: Env, tool: Tool, version: u32) -> MathRoutines {
        tool.list_stubs();
        let stubs = std::mem::take(&mut *STUBS.lock());
        let find = |function: MathFn| {
            let Some((class, name)) = function.method() else { return Some(Routine::Plain(remainder)) };
            let routine = if class == "java/lang/Math" {
                let names = [format!("libm{name}"), format!("d{name}")];
                let address = stubs.iter().find(|(stub, _)| names.contains(stub))?.1;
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
        MathRoutines { version, routines: MathFn::iter().map(find).collect() }
    }

    pub fn get(&self, function: MathFn) -> Option<Routine> {
        self.routines[function as usize]
    }

    pub fn support(&self, function: MathFn) -> MathSupport {
        let is_strict = function.method().is_some_and(|(class, _)| class != "java/lang/Math");
        match function {
            _ if self.get(function).is_some() => MathSupport::Routine,
            MathFn::Tanh | MathFn::Cbrt if self.version < MORE_STUBS_SINCE => MathSupport::Bytecode,
            _ if is_strict => MathSupport::Bytecode,
            _ => MathSupport::Unknown,
        }
    }
}

fn agrees(env: Env, routine: Routine, class: &str, name: &str, arity: usize) -> Java<bool> {
    let class = env.find_class(class)?;
    let method = env.member(class, name, &format!("({})D", "D".repeat(arity)), true)?;
    for trial in 1..=TRIALS {
        let (x, y) = (f64::from(trial).sqrt() / 7.3, f64::from(trial) / 11.7);
        let theirs = env.call(Receiver::Static(class), method, Some(JavaType::Double), &[x.to_bits(), y.to_bits()])?;
        let ours = routine.call(x, y);
        if ours.to_bits() != theirs && !(ours.is_nan() && f64::from_bits(theirs).is_nan()) {
            return Ok(false);
        }
    }
    Ok(true)
}
