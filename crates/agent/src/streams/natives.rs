//! The native methods of the helper classes, which the JVM finds by their names, and the layout that both sides share.
//!
//! # Safety
//! Only the JVM may call them. It passes this thread's environment and local handles, and the tests in `contract`
//! compare each signature with its Java declaration. A pointer is a `long` that Java got from here: an account is what
//! `open` gave, and is closed only once no stream can reach it, and a call is what [`continue_call`] is waiting for.

use super::chain::{Chain, Shape};
use super::leaf::Leaf;
use super::{naming, nesting};
use crate::faults::{self, contained, or_throw, returning};
use crate::regions::account::{Account, Label};
use crate::regions::region::Extent;
use crate::regions::{ahead, driver, recording, residence};
use crate::report::meter;
use crate::state::agent;
use std::mem::offset_of;
use std::sync::Arc;
use sunda_helpers::account as java;
use sunda_hotspot::{Call, Env, Object, Thrown, continue_call, describe};
use sunda_hotspot::{has_security_manager, hold_monitor};
use sunda_reason::Reason;

// `SundaAccount` reads and writes these longs through `Unsafe`.
const _: () = {
    assert!(offset_of!(Account, shared.least_size) as i64 == java::LEAST_SIZE);
    assert!(offset_of!(Account, shared.elements) as i64 == java::ELEMENTS);
    assert!(offset_of!(Account, shared.whole_above) as i64 == java::WHOLE_ABOVE);
    assert!(offset_of!(Account, shared.part_multiple) as i64 == java::PART_MULTIPLE);
    assert!(offset_of!(Account, shared.nanos) as i64 == java::NANOS);
    assert!(offset_of!(Account, shared.unwatched) as i64 == java::UNWATCHED);
    assert!(offset_of!(Account, shared.tiny_size) as i64 == java::TINY_SIZE);
};

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_java_util_stream_SundaHook_report(env: Env, _: Object, thrown: Object) -> bool {
    let note = || {
        if has_security_manager(env) {
            agent().or_stand_down(|| Err::<(), _>(Reason::SecurityManager));
        } else {
            faults::note(describe(env, Thrown(thrown)));
        }
    };
    _ = contained(note);
    returning(env, Ok(()));
    agent().stood_down.get().is_some()
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_java_lang_invoke_SundaContinuations_hold(env: Env, _: Object, object: Object) {
    returning(env, or_throw(env, || hold_monitor(env, object)));
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_java_lang_invoke_SundaStandIns_accept(env: Env, _: Object, call: &Call) {
    returning(env, or_throw(env, || continue_call(env, call)));
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_java_util_stream_SundaLeaf_isTooDeep(
    _: Env,
    _: Object,
    account: *const Account,
) -> bool {
    nesting::is_too_deep(account)
}

/// `SundaClock` adds to it as to an int.
#[unsafe(no_mangle)]
unsafe extern "system" fn Java_java_util_stream_SundaClock_running(_: Env, _: Object) -> *mut u32 {
    if agent().options.is_reported() { meter::RUNNING.as_ptr() } else { std::ptr::null_mut() }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_java_util_stream_SundaAccount_open(
    env: Env,
    _: Object,
    family: u64,
    functions: Object,
    refusal: i32,
) -> *const Account {
    let open = || {
        let name = || env.frame(|| Ok(naming::source(agent().jvm(env), env, functions))).ok();
        let source =
            (agent().options.is_reported() || recording::has_started()).then(name).flatten().unwrap_or_default();
        Arc::as_ptr(&Account::open(Label { family, source, is_loop: false }, reason_for(refusal), &agent().options))
    };
    let account = contained(open).unwrap_or(std::ptr::null());
    returning(env, Ok(()));
    account
}

fn reason_for(refusal: i32) -> Option<Reason> {
    match refusal.into() {
        java::ACCEPTED => None,
        java::STOPS_EARLY => Some(Reason::StopsEarly),
        java::FOR_EACH_ORDERED => Some(Reason::ForEachOrdered),
        java::UNKNOWN_TERMINAL => Some(Reason::UnknownTerminal),
        java::AFTER_STATEFUL_STAGE => Some(Reason::AfterStatefulStage),
        java::UNKNOWN_SOURCE => Some(Reason::UnknownSource),
        other => panic!("the refusal {other} has no reason"),
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_java_util_stream_SundaAccount_close(_: Env, _: Object, account: *const Account) {
    _ = contained(|| Account::close(account, agent().options.is_reported()));
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_java_util_stream_SundaLeaf_drive(
    env: Env,
    object: Object,
    account: &Account,
    sink: Object,
    last_sink: Object,
    array: Object,
    element: u16,
    first: i64,
    count: i64,
    size: u64,
    fair_share: u64,
    computed: u64,
    is_whole: bool,
    stops_early: bool,
    is_ordered: bool,
) -> bool {
    let chain = Chain { env, sink, last_sink, array, shape: Shape { element, stops_early, is_ordered } };
    let leaf = Leaf { object, chain, extent: Extent { elements: size, fair_share, is_whole } };
    let count = count.max(0) as u64;
    let drive = || {
        let done = if computed == 0 { 0 } else { ahead::deliver(computed, &leaf, first, count)? };
        driver::drive(account, &leaf, first.wrapping_add_unsigned(done), count - done)
    };
    returning(env, nesting::inside(account, || or_throw(env, drive))).unwrap_or(true)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_java_util_stream_SundaLeaf_release(_: Env, _: Object, computed: u64) {
    _ = contained(|| ahead::release(computed));
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_java_util_stream_SundaHook_bringUpToDate(env: Env, _: Object) {
    returning(env, or_throw(env, || residence::bring_up_to_date(env)));
}
