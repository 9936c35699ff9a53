//! The parts of the JDK that neither wait for another thread nor run functions of the program's.

use super::{Meaning, meaning};

/// By the start of a class's name. The first that fits counts, and any other class is not quiet.
pub(super) const IS_QUIET: &[(&str, bool)] = &[
    ("java/lang/Thread", false),
    ("java/lang/Runnable", false),
    ("java/lang/invoke/", false),
    ("java/lang/reflect/", false),
    ("java/lang/", true),
    ("java/util/concurrent/Concurrent", true),
    ("java/util/concurrent/ThreadLocalRandom", true),
    ("java/util/concurrent/", false),
    ("java/util/function/", false),
    ("java/util/", true),
    ("java/io/", true),
    ("java/nio/", true),
    ("java/math/", true),
    ("java/text/", true),
    ("java/time/", true),
    ("java/awt/", true),
];

/// For a call that names this class, which may have inherited the method. An array's class is quiet too.
pub(crate) fn is_quiet(class: &str, name: &str, descriptor: &str) -> bool {
    let entry = IS_QUIET.iter().find(|(prefix, _)| class.starts_with(prefix));
    let is_quiet_class = class.starts_with('[') || entry.is_some_and(|&(_, is_quiet)| is_quiet);
    is_quiet_class && !matches!(meaning("java/lang/Object", name, descriptor), Some(Meaning::Wait))
}
