//! Work that needs the JVM, on a thread of its own, so that no thread of the program waits for it.

use crate::jni::{Env, Java, Object};
use crate::known::Known;
use crate::{Tool, args};
use jvmti_bindings::sys::jni::{JNI_VERSION_1_8, JNIEnv, JavaVMAttachArgs};
use jvmti_bindings::sys::jvmti::jvmtiEnv;
use std::ffi::c_void;
use std::ptr::null_mut;

type Work = Box<dyn FnOnce(Env, &[Object]) + Send>;

struct Task {
    /// Global handles.
    objects: Vec<Object>,
    work: Work,
}

impl Tool {
    /// Runs the work on this thread. One that the JVM does not know is its daemon meanwhile, unless the JVM refuses.
    pub fn attached(self, work: impl FnOnce(Env)) {
        let (vm, mut env) = (self.1, null_mut());
        let mut named =
            JavaVMAttachArgs { version: JNI_VERSION_1_8, name: c"sunda".as_ptr().cast_mut(), group: null_mut() };
        // SAFETY: the JVM has given `vm`, and gives this thread's environment. Only a thread with no Java frames is detached.
        unsafe {
            if ((**vm).GetEnv)(vm, &mut env, JNI_VERSION_1_8) == 0 {
                work(Env::from_raw(env.cast()));
            } else if ((**vm).AttachCurrentThreadAsDaemon)(vm, &mut env, (&raw mut named).cast()) == 0 {
                work(Env::from_raw(env.cast()));
                ((**vm).DetachCurrentThread)(vm);
            }
        }
    }

    /// `work` gets local handles of the objects, and must not panic. Says whether the thread has started.
    pub fn spawn(self, env: Env, objects: &[Object], work: impl FnOnce(Env, &[Object]) + Send + 'static) -> Java<bool> {
        // Such a thread inherits nothing from this one, so it keeps no class loader alive.
        static NEW: Known = Known::on_class(
            "jdk/internal/misc/InnocuousThread",
            "newSystemThread",
            "(Ljava/lang/String;Ljava/lang/Runnable;)Ljava/lang/Thread;",
        );
        env.frame(|| {
            let thread = NEW.object(env, args![env.string("sunda")?, Object::NULL])?;
            let objects = objects.iter().map(|&object| env.global(object)).collect();
            let task = Box::into_raw(Box::new(Task { objects, work: Box::new(work) }));
            // SAFETY: `run` takes a boxed task.
            let has_started = unsafe { self.run_thread(thread, run, task.cast()) }.is_some();
            if !has_started {
                // SAFETY: no thread has got it.
                unsafe { Box::from_raw(task) }.objects.into_iter().for_each(|global| env.delete_global(global));
            }
            Ok(has_started)
        })
    }
}

unsafe extern "system" fn run(_: *mut jvmtiEnv, env: *mut JNIEnv, task: *mut c_void) {
    // SAFETY: the JVM passes this thread's environment, and what `spawn` gave it.
    let (env, task) = unsafe { (Env::from_raw(env), Box::from_raw(task.cast::<Task>())) };
    _ = env.frame(|| {
        let locals = Vec::from_iter(task.objects.iter().map(|&global| env.local(global)));
        task.objects.iter().for_each(|&global| env.delete_global(global));
        (task.work)(env, &locals);
        Ok(())
    });
}
