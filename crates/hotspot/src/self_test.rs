//! Checks what Sunda believes about this VM against objects and methods whose contents it knows.

use crate::Jvm;
use crate::jni::{Env, Java};
use crate::known::{Known, THROWS, UNSAFE, describe, the_unsafe};
use crate::structs::{Checked, peek};
use sunda_host::Host;
use sunda_ir::{JavaType, LoadCheck, Place};
use sunda_kernel::Context;

type Test = fn(&'static Jvm, Env) -> Java<bool>;

pub(crate) fn run(jvm: &'static Jvm, env: Env) -> Checked<()> {
    let tests: [(&str, Test); 3] = [("objects", objects), ("fields", fields), ("methods", methods)];
    tests.into_iter().try_for_each(|(what, test)| match env.frame(|| test(jvm, env)) {
        Ok(true) => Ok(()),
        Ok(false) => Err(format!("the JVM's {what} are not laid out as Sunda expects")),
        Err(thrown) => Err(format!("Sunda's test of the JVM's {what} threw {}", describe(env, thrown))),
    })
}

fn objects(jvm: &'static Jvm, env: Env) -> Java<bool> {
    let inner = env.array_of(JavaType::Long, &[0x1122_3344_5566, 7, 9])?;
    let outer = env.objects(env.class_of(inner), &[inner])?;
    let (layout, class_word) = (jvm.layout(), jvm.heap.class_word(jvm.class_of(env, inner)?.klass));
    let first = |ty| u64::from(layout.access(Place::Element(ty)).offset);
    let (mut heap, mut context) = (crate::Heap::new(jvm, env, 0, inner), Context::default());
    heap.enter(&mut context);
    let [inner, outer] = [inner, outer].map(|array| heap.address(array.0));
    // SAFETY: the thread has entered, and no read goes further than a header's size into an array of three longs, or
    // than the VM itself says into the other.
    let (length, element, word, stored) = unsafe {
        let read = |address, narrow| if narrow { peek::<u32>(address).into() } else { peek::<u64>(address) };
        (
            read(inner + u64::from(layout.length_offset), true),
            read(inner + first(JavaType::Long), false),
            read(inner + u64::from(layout.class_word.offset), layout.class_word.narrow) >> layout.class_word.shift,
            read(outer + first(JavaType::Object), layout.narrow_refs.is_some()),
        )
    };
    heap.leave();
    // A concurrent collector may have moved the inner array, and not yet told the outer one.
    let may_be_stale = stored & context.bad_bits != 0 || matches!(layout.load_check, LoadCheck::Regions { .. });
    let leads_there = layout.decompress(stored) >> context.load_shift == inner;
    Ok((length, element, word) == (3, 0x1122_3344_5566, class_word) && (leads_there || may_be_stale))
}

fn fields(jvm: &'static Jvm, env: Env) -> Java<bool> {
    static OFFSET: Known = Known::on_object(UNSAFE, "objectFieldOffset", "(Ljava/lang/Class;Ljava/lang/String;)J");
    let class = jvm.class(env, env.find_class("java/lang/Integer")?)?;
    ["value", "MAX_VALUE"].into_iter().try_fold(true, |agree, name| {
        let theirs = OFFSET.word(env, &[the_unsafe(env)?, class.mirror.0, env.string(name)?.0])?;
        let ours =
            jvm.find_field(env, &class, name, "I").map(|field| jvm.metadata.field_offset(field.id, field.is_static()));
        Ok(agree && ours == Some(theirs as u32))
    })
}

/// The exception table of a method that has other tables too, and the JVM's explanation of a null at its bytecode 1.
fn methods(jvm: &'static Jvm, env: Env) -> Java<bool> {
    static SAMPLE: Known = Known::on_class(THROWS, "sampleNull", "([I)Ljava/lang/String;");
    static EXPLAIN: Known = Known::on_class(THROWS, "explainNull", "(Ljava/lang/Class;II)Ljava/lang/String;");
    let (thread, (method, _)) = (jvm.thread(env), SAMPLE.find(env)?);
    let has_handler =
        matches!(jvm.metadata.handlers(thread, method)[..], [only] if (only.start, only.end, only.target) == (0, 5, 6));
    let ours = EXPLAIN.object(env, &[SAMPLE.class(env)?.0, jvm.metadata.number(thread, method).into(), 1])?;
    let theirs = SAMPLE.object(env, &[0])?;
    Ok(has_handler && env.text(ours) == env.text(theirs))
}
