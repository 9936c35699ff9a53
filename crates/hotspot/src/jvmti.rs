//! The JVMTI functions that Sunda uses. An error is `None`.

use crate::jni::{Id, JniMember, Object, from_modified_utf8, modified_utf8};
use crate::vm::Notifications;
use jvmti_bindings::sys::jni::{JavaVM, jobject};
use jvmti_bindings::sys::jvmti::{self, jvmtiCapabilities, jvmtiEnv, jvmtiError, jvmtiEventCallbacks};
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::time::Duration;

/// Calls a JVMTI function, and returns `None` if it fails.
macro_rules! jvmti {
    ($tool:expr, $function:ident $(, $arg:expr)*) => {{
        // SAFETY: the environment lives as long as the VM, JVMTI checks handles and ids, and the results fit.
        let error = unsafe { ((*(*$tool.0).functions).$function?)($tool.0 $(, $arg)*) };
        if error != jvmtiError::NONE {
            return None;
        }
    }};
}

const PREPARED: i32 = 2;
const INITIALIZED: i32 = 4;
const ERRONEOUS: i32 = 8;
const STATIC: i32 = 8;
const RUNNABLE: i32 = 4;
const IN_NATIVE: i32 = 0x40_0000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StackFrame {
    pub method: Id,
    /// That of a native method is `u32::MAX`.
    pub bci: u32,
}

/// A field or a method, as its class declares it.
pub(crate) struct Declaration {
    pub jni: JniMember,
    pub name: String,
    pub descriptor: String,
    pub flags: u16,
}

#[derive(Clone, Copy)]
pub struct Tool(*mut jvmtiEnv, pub(crate) *mut JavaVM);

// SAFETY: a JVMTI environment serves all threads.
unsafe impl Send for Tool {}
// SAFETY: as above.
unsafe impl Sync for Tool {}

impl Tool {
    /// Asks only for capabilities that leave the JVM's speed and its class archives alone.
    ///
    /// # Safety
    /// `vm` must be what the JVM passed to the agent, which is loading, and the callbacks must do what JVMTI demands of them.
    /// Unless the JVM `is_running`, it must have no other thread yet.
    pub unsafe fn new(vm: *mut JavaVM, callbacks: &jvmtiEventCallbacks, is_running: bool) -> Option<Tool> {
        let mut env = null_mut();
        let notifications = Notifications::before_jvmti();
        // SAFETY: the caller vouches for `vm`.
        if unsafe { ((**vm).GetEnv)(vm, &mut env, jvmti::JVMTI_VERSION_1_2) } != 0 {
            return None;
        }
        if !is_running {
            // SAFETY: the caller vouches for it.
            unsafe { notifications.restore() };
        }
        let tool = Tool(env.cast(), vm);
        let mut capabilities = jvmtiCapabilities::default();
        capabilities.set_can_get_bytecodes(true);
        capabilities.set_can_get_constant_pool(true);
        capabilities.set_can_get_line_numbers(true);
        capabilities.set_can_get_source_file_name(true);
        capabilities.set_can_get_thread_cpu_time(true);
        capabilities.set_can_retransform_classes(true);
        jvmti!(tool, AddCapabilities, &capabilities);
        jvmti!(tool, SetEventCallbacks, callbacks, size_of_val(callbacks) as i32);
        Some(tool)
    }

    pub fn listen(self, event: jvmti::jvmtiEvent, listens: bool) -> Option<()> {
        let mode = if listens { jvmti::JVMTI_ENABLE } else { jvmti::JVMTI_DISABLE };
        jvmti!(self, SetEventNotificationMode, mode, event, null_mut());
        Some(())
    }

    /// Sends an event to this thread for each stub that the VM has made.
    pub(crate) fn list_stubs(self) -> Option<()> {
        self.listen(jvmti::JVMTI_EVENT_DYNAMIC_CODE_GENERATED, true)?;
        jvmti!(self, GenerateEvents, jvmti::JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
        self.listen(jvmti::JVMTI_EVENT_DYNAMIC_CODE_GENERATED, false)
    }

    /// A copy that the JVM may free.
    pub fn give(self, bytes: &[u8]) -> Option<*mut u8> {
        let mut memory = null_mut();
        jvmti!(self, Allocate, bytes.len() as i64, &mut memory);
        // SAFETY: the memory is new, and of that size.
        unsafe { memory.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Some(memory)
    }

    /// Copies and frees what JVMTI allocated.
    fn take<T: Copy>(self, items: *mut T, count: i32) -> Option<Vec<T>> {
        // SAFETY: JVMTI gave that many items.
        let copy = (0..count as usize).map(|index| unsafe { items.add(index).read() }).collect();
        jvmti!(self, Deallocate, items.cast());
        Some(copy)
    }

    fn take_text(self, chars: *mut c_char) -> Option<String> {
        // SAFETY: JVMTI gave a string that ends in zero.
        let text = from_modified_utf8(unsafe { CStr::from_ptr(chars) });
        self.take(chars, 0).map(|_| text)
    }

    /// # Safety
    /// JVMTI must have given so many handles.
    unsafe fn take_objects(self, handles: *mut jobject, count: i32) -> Option<Vec<Object>> {
        // SAFETY: the caller vouches for them.
        Some(self.take(handles, count)?.into_iter().map(|handle| unsafe { Object::from_raw(handle as u64) }).collect())
    }

    /// # Safety
    /// JVMTI must have given all these for one member.
    unsafe fn take_declaration(
        self,
        id: *mut c_void,
        name: *mut c_char,
        descriptor: *mut c_char,
        flags: i32,
    ) -> Option<Declaration> {
        let name = self.take_text(name)?;
        let descriptor = self.take_text(descriptor)?;
        // SAFETY: the caller vouches for them.
        let jni = unsafe { JniMember::new(Id::from_raw(id), &descriptor, flags & STATIC != 0) };
        Some(Declaration { jni, name, descriptor, flags: flags as u16 })
    }

    pub fn property(self, name: &str) -> Option<String> {
        let mut value = null_mut();
        jvmti!(self, GetSystemProperty, modified_utf8(name).as_ptr(), &mut value);
        self.take_text(value)
    }

    /// Only while the agent is being loaded.
    pub fn set_property(self, name: &str, value: &str) -> Option<()> {
        jvmti!(self, SetSystemProperty, modified_utf8(name).as_ptr(), modified_utf8(value).as_ptr());
        Some(())
    }

    pub fn loaded_classes(self) -> Option<Vec<Object>> {
        let mut count = 0;
        let mut classes = null_mut();
        jvmti!(self, GetLoadedClasses, &mut count, &mut classes);
        // SAFETY: JVMTI has just given them.
        unsafe { self.take_objects(classes, count) }
    }

    pub fn retransform(self, class: Object) -> Option<()> {
        jvmti!(self, RetransformClasses, 1, &class.raw());
        Some(())
    }

    /// Starts a daemon thread that the program cannot list.
    ///
    /// # Safety
    /// The function must be safe to call with the argument, once.
    pub(crate) unsafe fn run_thread(
        self,
        thread: Object,
        start: jvmti::jvmtiStartFunction,
        argument: *const c_void,
    ) -> Option<()> {
        const USUAL_PRIORITY: i32 = 5;
        jvmti!(self, RunAgentThread, thread.raw(), Some(start), argument, USUAL_PRIORITY);
        Some(())
    }

    /// Such as `Ljava/lang/Math;`.
    pub fn signature(self, class: Object) -> Option<String> {
        let mut signature = null_mut();
        jvmti!(self, GetClassSignature, class.raw(), &mut signature, null_mut());
        self.take_text(signature)
    }

    /// Whether the class is linked, and whether it is initialized.
    pub(crate) fn status(self, class: Object) -> Option<(bool, bool)> {
        let mut status = 0;
        jvmti!(self, GetClassStatus, class.raw(), &mut status);
        Some((status & PREPARED != 0, status & INITIALIZED != 0))
    }

    /// Whether the class's initializer has thrown. JVMTI gives no code of such a class.
    pub(crate) fn has_failed(self, class: Object) -> Option<bool> {
        let mut status = 0;
        jvmti!(self, GetClassStatus, class.raw(), &mut status);
        Some(status & ERRONEOUS != 0)
    }

    pub(crate) fn class_flags(self, class: Object) -> Option<u16> {
        let mut flags = 0;
        jvmti!(self, GetClassModifiers, class.raw(), &mut flags);
        Some(flags as u16)
    }

    pub fn loader(self, class: Object) -> Option<Object> {
        let mut loader = null_mut();
        jvmti!(self, GetClassLoader, class.raw(), &mut loader);
        // SAFETY: JVMTI has just given it.
        Some(unsafe { Object::from_raw(loader as u64) })
    }

    pub(crate) fn source_file(self, class: Object) -> Option<String> {
        let mut name = null_mut();
        jvmti!(self, GetSourceFileName, class.raw(), &mut name);
        self.take_text(name)
    }

    pub(crate) fn interfaces(self, class: Object) -> Option<Vec<Object>> {
        let mut count = 0;
        let mut interfaces = null_mut();
        jvmti!(self, GetImplementedInterfaces, class.raw(), &mut count, &mut interfaces);
        // SAFETY: JVMTI has just given them.
        unsafe { self.take_objects(interfaces, count) }
    }

    pub(crate) fn fields(self, class: Object) -> Option<Vec<Declaration>> {
        let mut count = 0;
        let mut ids = null_mut();
        jvmti!(self, GetClassFields, class.raw(), &mut count, &mut ids);
        let declare = |id: *mut c_void| {
            let mut name = null_mut();
            let mut descriptor = null_mut();
            let mut flags = 0;
            jvmti!(self, GetFieldName, class.raw(), id, &mut name, &mut descriptor, null_mut());
            jvmti!(self, GetFieldModifiers, class.raw(), id, &mut flags);
            // SAFETY: JVMTI has just given them.
            unsafe { self.take_declaration(id, name, descriptor, flags) }
        };
        self.take(ids, count)?.into_iter().map(declare).collect()
    }

    pub(crate) fn methods(self, class: Object) -> Option<Vec<Declaration>> {
        let mut count = 0;
        let mut ids = null_mut();
        jvmti!(self, GetClassMethods, class.raw(), &mut count, &mut ids);
        let declare = |id: *mut c_void| {
            let mut name = null_mut();
            let mut descriptor = null_mut();
            let mut flags = 0;
            jvmti!(self, GetMethodName, id, &mut name, &mut descriptor, null_mut());
            jvmti!(self, GetMethodModifiers, id, &mut flags);
            // SAFETY: JVMTI has just given them.
            unsafe { self.take_declaration(id, name, descriptor, flags) }
        };
        self.take(ids, count)?.into_iter().map(declare).collect()
    }

    /// The count and the bytes, as in a class file.
    pub(crate) fn constant_pool(self, class: Object) -> Option<(u16, Vec<u8>)> {
        let mut count = 0;
        let mut length = 0;
        let mut bytes = null_mut();
        jvmti!(self, GetConstantPool, class.raw(), &mut count, &mut length, &mut bytes);
        Some((count as u16, self.take(bytes, length)?))
    }

    /// The bytes, and the number of locals.
    pub fn bytecode(self, method: Id) -> Option<(Vec<u8>, u16)> {
        let mut length = 0;
        let mut bytes = null_mut();
        let mut locals = 0;
        jvmti!(self, GetMaxLocals, method.raw(), &mut locals);
        jvmti!(self, GetBytecodes, method.raw(), &mut length, &mut bytes);
        Some((self.take(bytes, length)?, locals as u16))
    }

    /// Each line, after the bytecode index at which it starts.
    pub(crate) fn lines(self, method: Id) -> Option<Vec<(u32, u32)>> {
        let mut count = 0;
        let mut rows = null_mut();
        jvmti!(self, GetLineNumberTable, method.raw(), &mut count, &mut rows);
        Some(self.take(rows, count)?.iter().map(|row| (row.start_location as u32, row.line_number as u32)).collect())
    }

    /// A local handle of the method's class, unless that has been unloaded.
    pub fn holder(self, method: Id) -> Option<Object> {
        let mut class = null_mut();
        jvmti!(self, GetMethodDeclaringClass, method.raw(), &mut class);
        // SAFETY: JVMTI has just given it.
        Some(unsafe { Object::from_raw(class as u64) })
    }

    /// One of this thread's, counted from the top.
    pub fn frame(self, depth: i32) -> Option<StackFrame> {
        let mut method = null_mut();
        let mut bci = 0;
        jvmti!(self, GetFrameLocation, null_mut(), depth, &mut method, &mut bci);
        // SAFETY: JVMTI has just given it.
        Some(StackFrame { method: unsafe { Id::from_raw(method) }, bci: bci as u32 })
    }

    /// Local handles of the platform threads that neither wait nor are in native code.
    pub fn running_threads(self) -> Option<Vec<Object>> {
        let mut count = 0;
        let mut threads = null_mut();
        jvmti!(self, GetAllThreads, &mut count, &mut threads);
        let state_of = |thread: &Object| {
            let mut state = 0;
            jvmti!(self, GetThreadState, thread.raw(), &mut state);
            Some(state)
        };
        // SAFETY: JVMTI has just given them.
        let mut threads = unsafe { self.take_objects(threads, count) }?;
        threads.retain(|thread| state_of(thread).is_some_and(|state| state & (RUNNABLE | IN_NATIVE) == RUNNABLE));
        Some(threads)
    }

    /// How long the thread has been on a processor.
    pub fn processor_time(self, thread: Object) -> Option<Duration> {
        let mut nanos = 0;
        jvmti!(self, GetThreadCpuTime, thread.raw(), &mut nanos);
        Some(Duration::from_nanos(nanos as u64))
    }

    /// At most so many of its frames, innermost first. Only that thread stops for it, at its next safepoint. Null stands for
    /// this thread.
    pub fn stack(self, thread: Object, most: usize) -> Option<Vec<StackFrame>> {
        let mut rows = Vec::<jvmti::jvmtiFrameInfo>::with_capacity(most);
        let mut count = 0;
        jvmti!(self, GetStackTrace, thread.raw(), 0, most as i32, rows.as_mut_ptr(), &mut count);
        // SAFETY: JVMTI has written so many rows, each with the id of a method.
        unsafe {
            rows.set_len(count as usize);
            Some(
                rows.iter()
                    .map(|row| StackFrame { method: Id::from_raw(row.method), bci: row.location as u32 })
                    .collect(),
            )
        }
    }
}
