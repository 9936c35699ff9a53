//! The JDK's private members that Sunda uses to link without initializing, and for stack traces. Any update may change
//! them, so all are looked up before the first kernel.

use super::Checked;
use crate::args;
use crate::jni::{Env, Java, Object};
use crate::known::{Known, describe};

const CLASS: &str = "java/lang/Class";
const ARRAY: &str = "java/lang/reflect/Array";
const LOADERS: &str = "jdk/internal/loader/ClassLoaders";
const POOL: &str = "jdk/internal/reflect/ConstantPool";

pub(crate) static CONSTRUCTORS: Known =
    Known::on_object(CLASS, "getDeclaredConstructors0", "(Z)[Ljava/lang/reflect/Constructor;");
pub(crate) static REDEFINITIONS: Known = Known::on_object(CLASS, "classRedefinedCount", "I");
pub(crate) static ENCLOSING_METHOD: Known = Known::on_object(CLASS, "getEnclosingMethod0", "()[Ljava/lang/Object;");
pub(crate) static COMPONENT_TYPE: Known = Known::on_object(CLASS, "componentType", "Ljava/lang/Class;");
pub(crate) static ARE_NESTMATES: Known =
    Known::on_class("jdk/internal/reflect/Reflection", "areNestMates", "(Ljava/lang/Class;Ljava/lang/Class;)Z");
pub(crate) static BOOT_CLASS: Known =
    Known::on_class("java/lang/ClassLoader", "findBootstrapClass", "(Ljava/lang/String;)Ljava/lang/Class;");
pub(crate) static PLATFORM_LOADER: Known = Known::on_class(LOADERS, "platformClassLoader", "()Ljava/lang/ClassLoader;");
pub(crate) static APPLICATION_LOADER: Known = Known::on_class(LOADERS, "appClassLoader", "()Ljava/lang/ClassLoader;");
pub(crate) static NEW_ARRAY: Known = Known::on_class(ARRAY, "newArray", "(Ljava/lang/Class;I)Ljava/lang/Object;");
pub(crate) static NEW_ARRAYS: Known =
    Known::on_class(ARRAY, "multiNewArray", "(Ljava/lang/Class;[I)Ljava/lang/Object;");
pub(crate) static FORMAT_FRAME: Known = Known::on_object("java/lang/StackTraceElement", "computeFormat", "()V");

static POOL_OF: Known = Known::on_object(CLASS, "getConstantPool", "()Ljdk/internal/reflect/ConstantPool;");
/// By [`Query`]. Older JDKs pass the pool's class to each.
static QUERIES: [[Known; 3]; 2] = [
    [
        Known::on_object(POOL, "getClassAt0", "(Ljava/lang/Object;I)Ljava/lang/Class;"),
        Known::on_object(POOL, "getClassAtIfLoaded0", "(Ljava/lang/Object;I)Ljava/lang/Class;"),
        Known::on_object(POOL, "getStringAt0", "(Ljava/lang/Object;I)Ljava/lang/String;"),
    ],
    [
        Known::on_object(POOL, "getClassAt0", "(I)Ljava/lang/Class;"),
        Known::on_object(POOL, "getClassAtIfLoaded0", "(I)Ljava/lang/Class;"),
        Known::on_object(POOL, "getStringAt0", "(I)Ljava/lang/String;"),
    ],
];

#[derive(Clone, Copy)]
pub(crate) enum Query {
    Class,
    ClassIfLoaded,
    String,
}

/// The native methods of the JDK's `ConstantPool`. Its public ones would add a frame to a linkage error's trace.
pub(crate) struct Pools {
    takes_class: bool,
}

impl Pools {
    fn queries(&self) -> &'static [Known; 3] {
        &QUERIES[usize::from(!self.takes_class)]
    }

    pub fn constant(&self, env: Env, class: Object, query: Query, index: u16) -> Java<Object> {
        let pool = POOL_OF.object(env, args![class])?;
        let query = &self.queries()[query as usize];
        let constant = if self.takes_class {
            query.object(env, args![pool, class, index])
        } else {
            query.object(env, args![pool, index])
        };
        env.delete(pool);
        constant
    }
}

pub(super) fn find(env: Env) -> Checked<Pools> {
    let pools = Pools { takes_class: QUERIES[0][0].find(env).is_ok() };
    let others = [
        &CONSTRUCTORS,
        &REDEFINITIONS,
        &ENCLOSING_METHOD,
        &COMPONENT_TYPE,
        &ARE_NESTMATES,
        &BOOT_CLASS,
        &PLATFORM_LOADER,
        &APPLICATION_LOADER,
        &NEW_ARRAY,
        &NEW_ARRAYS,
        &FORMAT_FRAME,
        &POOL_OF,
    ];
    for member in others.into_iter().chain(pools.queries()) {
        member
            .find(env)
            .map_err(|thrown| format!("the JDK lacks a member that Sunda uses: {}", describe(env, thrown)))?;
    }
    Ok(pools)
}
