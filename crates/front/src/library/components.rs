//! The static methods by which a record hashes and compares its components: a class, a name and a descriptor.

use sunda_ir::JavaType;

/// `None` for a type that is its own hash.
pub(crate) fn hash_of(ty: JavaType) -> Option<[&'static str; 3]> {
    Some(match ty {
        JavaType::Boolean => ["java/lang/Boolean", "hashCode", "(Z)I"],
        JavaType::Long => ["java/lang/Long", "hashCode", "(J)I"],
        JavaType::Float => ["java/lang/Float", "hashCode", "(F)I"],
        JavaType::Double => ["java/lang/Double", "hashCode", "(D)I"],
        JavaType::Object => ["java/util/Objects", "hashCode", "(Ljava/lang/Object;)I"],
        JavaType::Byte | JavaType::Short | JavaType::Char | JavaType::Int => return None,
    })
}

/// `None` for a type that is compared by `==`.
pub(crate) fn comparison_of(ty: JavaType) -> Option<[&'static str; 3]> {
    match ty {
        JavaType::Float => Some(["java/lang/Float", "compare", "(FF)I"]),
        JavaType::Double => Some(["java/lang/Double", "compare", "(DD)I"]),
        JavaType::Object => Some(["java/util/Objects", "equals", "(Ljava/lang/Object;Ljava/lang/Object;)Z"]),
        _ => None,
    }
}
