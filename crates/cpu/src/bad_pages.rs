//! Memory segments may be mapped files, whatever their class, and a file may be cut short at any time. A kernel that
//! then touches a lost page gets `SIGBUS`, which the JVM survives only in its own code. So Sunda's handler goes in
//! front of the JVM's. It abandons the kernel, and passes on every signal that came from elsewhere.

use crate::stub;
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::io;
use std::ops::Range;
use std::sync::OnceLock;
use sunda_host::Abandoned;
use sunda_reason::Reason;

type Handler = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// A kernel that is under way: where its code lies, and where its caller keeps the stack pointer to go back to.
#[derive(Clone, Copy)]
struct Running {
    code: [usize; 2],
    caller: *const u64,
}

thread_local! {
    static RUNNING: Cell<Option<Running>> = const { Cell::new(None) };
}

static EARLIER: OnceLock<Handler> = OnceLock::new();

/// Before the first kernel that uses a segment runs. The process must have a handler for `SIGBUS`, as a JVM has.
pub fn catch_bad_pages() -> Result<(), Reason> {
    static INSTALLED: OnceLock<Result<(), Reason>> = OnceLock::new();
    INSTALLED.get_or_init(|| install().map_err(|error| Reason::NoSignalHandler(error.to_string()))).clone()
}

fn install() -> io::Result<()> {
    let checked = |status| if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
    // SAFETY: the structure is the system's own, and a handler with `SA_SIGINFO` has that type.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        checked(libc::sigaction(libc::SIGBUS, std::ptr::null(), &mut action))?;
        if action.sa_flags & libc::SA_SIGINFO == 0 || [libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction) {
            return Err(io::Error::other("the JVM's own handler is not in place"));
        }
        _ = EARLIER.set(std::mem::transmute::<usize, Handler>(action.sa_sigaction));
        action.sa_sigaction = on_bad_page as Handler as usize;
        checked(libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut()))
    }
}

/// `call` runs the kernel whose code this is, by way of [`stub::call`] with `caller`.
pub(crate) fn watch<T>(code: Range<*const u8>, caller: *const u64, call: impl FnOnce() -> T) -> T {
    let before = RUNNING.replace(Some(Running { code: [code.start as usize, code.end as usize], caller }));
    let result = call();
    RUNNING.set(before);
    result
}

unsafe extern "C" fn on_bad_page(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the system passes the thread's registers. While a kernel's code runs, its caller has noted its stack.
    unsafe {
        let registers = &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext;
        let is_inside = |running: &Running| (running.code[0]..running.code[1]).contains(&stub::pc(registers));
        match (RUNNING.get().filter(is_inside), EARLIER.get()) {
            (Some(running), _) => stub::abandon_from(registers, *running.caller, Abandoned::BadPage),
            (None, Some(earlier)) => earlier(signal, info, context),
            (None, None) => {}
        }
    }
}
