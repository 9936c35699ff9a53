//! The parts of the JDK that no kernel may run. Every [`crate::Vm`] answers by these rules.

use super::classes::KEYS;
use sunda_reason::Construct;

/// The start of a class's name, and the reason for a method of that name.
type Closed = (&'static str, fn(String) -> Construct);

/// The JDK's code that deals with collectors, threads, stacks or raw memory, where a kernel's view would be wrong;
/// and that which is large and would lead there in the end.
pub(super) const CLOSED: &[Closed] = &[
    ("java/io/", |method| Construct::InputOutput { method }),
    ("java/util/logging/", |method| Construct::InputOutput { method }),
    ("java/text/", |method| Construct::TextBuilding { method }),
    ("java/util/Formatter", |method| Construct::TextBuilding { method }),
    ("java/util/regex/", |method| Construct::RegularExpression { method }),
    ("java/lang/StringBu", |method| Construct::TextBuilding { method }),
    ("java/lang/AbstractStringBuilder", |method| Construct::TextBuilding { method }),
    ("java/lang/StringConcatHelper", |method| Construct::TextBuilding { method }),
    ("jdk/internal/util/DecimalDigits", |method| Construct::TextBuilding { method }),
    // The user knows only the JDK's method that has the hook.
    ("java/util/stream/Sunda", |_| Construct::NestedParallelStream {
        method: "java.util.stream.AbstractPipeline.evaluate".into(),
    }),
    ("java/util/concurrent/ForkJoin", |method| Construct::ForkJoin { method }),
    ("java/util/concurrent/locks/", |method| Construct::Lock { method }),
    ("jdk/internal/misc/Unsafe", |method| Construct::UnsafeAccess { method }),
    ("java/lang/ref/", |method| Construct::WeakReference { method }),
    ("java/lang/Thread", |method| Construct::CurrentThread { method }),
    ("jdk/internal/vm/", |method| Construct::CurrentThread { method }),
    ("java/lang/invoke/", |method| Construct::MethodHandle { method }),
    ("java/lang/reflect/", |method| Construct::Reflection { method }),
    ("jdk/internal/reflect/", |method| Construct::Reflection { method }),
    ("java/security/", |method| Construct::Security { method }),
    ("jdk/internal/misc/ScopedMemoryAccess", |method| Construct::OffHeapAccess { method }),
    ("jdk/incubator/vector/", |method| Construct::VectorApi { method }),
];

/// Why no kernel may run this method, if its class alone says so. The class is in the internal form.
pub fn why_closed(class: &str, method: &str) -> Option<Construct> {
    let (_, construct) = CLOSED.iter().find(|(prefix, _)| class.starts_with(prefix) && !class.starts_with(KEYS))?;
    Some(construct(format!("{}.{method}", class.replace('/', "."))))
}

/// Whether the method has code though it is synchronized. Its intrinsic lets that be inlined only where no other thread
/// can see the receiver.
pub fn may_drop_lock(class: &str, method: &str) -> bool {
    (class, method) == ("java/util/Random", "nextGaussian")
}
