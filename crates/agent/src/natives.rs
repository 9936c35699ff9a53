//! The native methods of the helper classes. The JVM finds them by their names.

use crate::leaf::Leaf;
use crate::site::Site;
use crate::{agent, contained, driver, hook, naming};
use sunda_hotspot::{Env, Object, fault};

#[unsafe(no_mangle)]
extern "system" fn Java_java_util_stream_SundaSite_reports(_: Env, _: Object) -> bool {
    agent().options.report.is_some()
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
        let source = agent().options.report.as_ref().and_then(|_| name());
        Site::open(chain, source.unwrap_or_default(), env.text(refusal), &agent().options)
    };
    contained(open).unwrap_or(std::ptr::null())
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_util_stream_SundaSite_close(_: Env, _: Object, site: *const Site) {
    _ = contained(|| Site::close(site, agent().options.report.is_some()));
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
    let driven = contained(|| driver::drive(site, &leaf, first, count.max(0) as u64));
    // Elements may be half done after a panic, which the program must hear of.
    driven.unwrap_or_else(|why| Err(fault(env, &why))).map_err(|thrown| env.throw(thrown)).unwrap_or(true)
}
