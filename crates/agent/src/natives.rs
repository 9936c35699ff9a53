//! The native methods of the helper classes. The JVM finds them by their names.

use crate::leaf::Leaf;
use crate::site::Site;
use crate::{agent, contained, driver, faults, hook, meter, naming, nesting};
use sunda_hotspot::{Call, Env, Java, Object, continue_call, describe, fault, take_interruption};

/// Leaves an exception for the JVM to throw. An asynchronous one goes before any other.
fn returning<T>(env: Env, result: Java<T>) -> Option<T> {
    take_interruption(env).and(result).map_err(|thrown| env.throw(thrown)).ok()
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_util_stream_SundaHook_report(env: Env, _: Object, thrown: Object) {
    _ = contained(|| faults::note(&describe(env, sunda_hotspot::Thrown(thrown))));
    returning(env, Ok(()));
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_invoke_SundaStandIns_accept(env: Env, _: Object, call: &Call) {
    returning(env, contained(|| continue_call(env, call)).unwrap_or_else(|why| Err(fault(env, &why))));
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_util_stream_SundaLeaf_isTooDeep(_: Env, _: Object, site: *const Site) -> bool {
    nesting::is_too_deep(site)
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_util_stream_SundaClock_running(_: Env, _: Object) -> *mut u32 {
    if agent().options.is_reported() { meter::RUNNING.as_ptr() } else { std::ptr::null_mut() }
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_util_stream_SundaSite_open(
    env: Env,
    _: Object,
    chain: u64,
    functions: Object,
    refusal: Object,
) -> *const Site {
    let open = || {
        hook::watch_class_files(agent());
        let name = || env.frame(|| Ok(naming::source(agent().jvm(env), env, functions))).ok();
        let source = agent().options.is_reported().then(name).flatten();
        Site::open(chain, source.unwrap_or_default(), env.text(refusal), &agent().options)
    };
    let site = contained(open).unwrap_or(std::ptr::null());
    returning(env, Ok(()));
    site
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_util_stream_SundaSite_close(_: Env, _: Object, site: *const Site) {
    _ = contained(|| Site::close(site, agent().options.is_reported()));
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_util_stream_SundaLeaf_drive(
    env: Env,
    object: Object,
    site: &Site,
    sink: Object,
    last_sink: Object,
    array: Object,
    element: u16,
    first: i64,
    count: i64,
    size: u64,
    most_grain: u64,
    is_whole: bool,
    searches: bool,
) -> bool {
    let leaf = Leaf {
        env,
        object,
        sink,
        last_sink,
        array,
        element: element as u8,
        stream_size: size,
        most_grain,
        is_whole,
        searches,
    };
    let driven = nesting::inside(site, || contained(|| driver::drive(site, &leaf, first, count.max(0) as u64)));
    // Elements may be half done after a panic, which the program must hear of.
    returning(env, driven.unwrap_or_else(|why| Err(fault(env, &why)))).unwrap_or(true)
}
