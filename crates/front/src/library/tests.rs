//! A misspelled entry would never match, and only cost speed. So each must name something in the oldest or the newest
//! JDK that the tests have.

use super::{classes, closed, fields, methods, quiet};
use std::sync::LazyLock;
use sunda_bytecode::field_type;
use sunda_classfiles::Jdk;

static JDKS: LazyLock<[Jdk; 2]> = LazyLock::new(|| [17, 25].map(Jdk::of_release));

#[test]
fn each_method_exists_and_is_entered_once() {
    for (class, entries) in methods::REGISTRY.classes.iter().filter(|(class, _)| **class != classes::KEYS) {
        let declared: Vec<_> =
            JDKS.iter().filter_map(|jdk| jdk.class_file(class)).flat_map(|file| file.methods).collect();
        for methods::Entry { name, descriptor, .. } in entries {
            let exists = declared.iter().any(|method| *method.name == **name && *method.descriptor == **descriptor);
            assert!(exists, "no JDK has {class}.{name}{descriptor}");
            let times = entries.iter().filter(|other| other.name == *name && other.descriptor == *descriptor).count();
            assert_eq!(times, 1, "{class}.{name}{descriptor}");
        }
    }
}

fn has_field(jdk: &Jdk, class: &str, wanted: fields::KnownField) -> bool {
    let Some(file) = jdk.class_file(class) else { return false };
    file.fields.iter().any(|field| &*field.name == wanted.name && field_type(&field.descriptor) == Ok(wanted.ty))
        || file.pool.class_name(file.parent).is_ok_and(|parent| has_field(jdk, parent, wanted))
}

#[test]
fn each_field_exists() {
    for &field in fields::ALL {
        assert!(JDKS.iter().any(|jdk| has_field(jdk, field.class, field)), "no JDK has {field:?}");
    }
}

#[test]
fn each_class_and_each_prefix_exists() {
    let mut names: Vec<String> = JDKS.iter().flat_map(Jdk::class_names).collect();
    // The agent adds its helpers to the JDK.
    names.extend([classes::KEYS.into(), format!("{}$Key", classes::KEYS)]);
    for (_, classes) in classes::TRAITS {
        assert!(names.iter().any(|name| classes.contains(name)), "no JDK has {classes:?}");
    }
    for prefix in closed::CLOSED.iter().map(|entry| entry.0).chain(quiet::IS_QUIET.iter().map(|entry| entry.0)) {
        assert!(names.iter().any(|name| name.starts_with(prefix)), "no JDK has {prefix}");
    }
}
