//! `invokedynamic`: a call site's bootstrap method, and the target that the JVM has linked it to.
//!
//! With the JVM's own target, a lambda has the class and the identity that it has in Java, and the compiler need not
//! link anything, which would initialize the lambda's interface.

use super::fields::Fields;
use super::methods::{MethodKey, Methods};
use super::structs::{Checked, Structs, peek};
use super::{Thread, probe};
use crate::args;
use crate::jni::{Java, Object};
use crate::jvmti::Tool;
use crate::known::{Known, LINKER};
use sunda_bytecode::{Code, Constant, ConstantPool, Instruction};

/// Where an `Array<u2>` or an `Array<u4>` has its elements. Its length comes first.
const ARRAY_DATA: u64 = 4;
/// A handle is aligned, and its low bits say what kind it is.
const HANDLE_TAG: u64 = 7;

/// Where a `ConstantPool` has its arrays. One has an offset for each bootstrap, which leads in the other to its
/// method, a count and so many arguments. Older JVMs keep both in one.
#[derive(Clone, Copy)]
struct Bootstraps {
    offsets: u64,
    entries: u64,
}

/// The table that a call site's operand indexes, once the JVM has rewritten the bytecode.
#[derive(Clone, Copy)]
struct Entries {
    /// Where the `ConstantPoolCache` points to the table. Without this, the table follows the cache itself.
    pointer: Option<u64>,
    first: u64,
    size: u64,
    /// Where an entry has the index of its constant, and that of its target among the resolved references.
    constant: u64,
    reference: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct CallSites {
    methods: Methods,
    code: u64,
    constants: u64,
    bootstraps: Bootstraps,
    cache: u64,
    entries: Entries,
    references: u64,
    global_tag: u64,
}

impl CallSites {
    pub(super) fn find(
        thread: Thread,
        tool: Tool,
        structs: &Structs,
        fields: &Fields,
        methods: &Methods,
    ) -> Checked<CallSites> {
        let global = TARGET.class(thread.env).map_err(|_| "Sunda's classes are missing")?;
        let sites = CallSites {
            methods: *methods,
            code: structs.size("ConstMethod")?,
            constants: structs.field("ConstMethod", "_constants")?,
            bootstraps: Bootstraps::find(structs)?,
            cache: structs.field("ConstantPool", "_cache")?,
            entries: Entries::find(structs)?,
            references: structs.field("ConstantPoolCache", "_resolved_references")?,
            global_tag: global.word() & HANDLE_TAG,
        };
        probe(thread.env, "call sites", || Ok(sites.reads_sample(thread, tool, fields)?.then_some(sites)))
    }

    /// The sample is a method that starts with a lambda and gives it.
    fn reads_sample(&self, thread: Thread, tool: Tool, fields: &Fields) -> Java<bool> {
        static SAMPLE: Known =
            Known::on_class("java/util/function/Function", "identity", "()Ljava/util/function/Function;");
        static CONSTANT: Known =
            Known::on_class(LINKER, "constant", "(Ljava/lang/invoke/MethodHandle;)Ljava/lang/Object;");
        let env = thread.env;
        let theirs = SAMPLE.object(env, &[])?;
        let class = SAMPLE.class(env)?;
        let method = MethodKey { klass: fields.klass(env, class)?, id: SAMPLE.find(env)?.id() };
        let constant_of_lambda = || {
            let (count, bytes) = tool.constant_pool(class)?;
            let pool = ConstantPool::parse(count, &bytes).ok()?;
            let code = Code::decode(&tool.bytecode(method.id)?.0, 0, Vec::new()).ok()?;
            let Instruction::InvokeDynamic(index) = *code.at(0) else { return None };
            let Constant::InvokeDynamic { bootstrap, .. } = *pool.get(index) else { return None };
            let [factory, _, _, _] = self.bootstrap(thread, method, bootstrap)?[..] else { return None };
            let Constant::MethodHandle { member, .. } = *pool.get(factory) else { return None };
            (pool.member(member).ok()?.name == "metafactory").then_some(index)
        };
        let Some(constant) = constant_of_lambda() else { return Ok(false) };
        let target = self.target(thread, method, 0, constant)?;
        Ok(env.same(CONSTANT.object(env, args![target])?, theirs))
    }

    /// The constant pool indexes of a bootstrap method of this method's class, and then of its arguments.
    pub fn bootstrap(&self, thread: Thread, method: MethodKey, index: u16) -> Option<Vec<u16>> {
        // SAFETY: see `Bootstraps`. The index is from verified code.
        self.methods.with_method(thread, method, |start| unsafe {
            let pool = peek::<u64>(start + self.constants);
            let offsets = peek::<u64>(pool + self.bootstraps.offsets) + ARRAY_DATA;
            let entries = peek::<u64>(pool + self.bootstraps.entries) + ARRAY_DATA;
            let entry = entries + 2 * u64::from(peek::<u32>(offsets + 4 * u64::from(index)));
            let args = (0..peek::<u16>(entry + 2)).map(|arg| peek(entry + 4 + 2 * u64::from(arg)));
            [peek(entry)].into_iter().chain(args).collect()
        })
    }

    /// The method handle that the call site at `bci`, which has this constant, is linked to. It is null unless the
    /// JVM has run that bytecode. The class must not have been redefined since the bytecode was read.
    pub fn target(&self, thread: Thread, method: MethodKey, bci: u32, constant: u16) -> Java<Object> {
        // SAFETY: the bytecode is an `invokedynamic`, and its index is checked against its table's length.
        let find = |start: u64| unsafe {
            let cache = peek::<u64>(peek::<u64>(start + self.constants) + self.cache);
            let operand = peek::<i32>(start + self.code + u64::from(bci) + 1);
            let index = if operand < 0 { !operand } else { operand } as u32;
            let table = self.entries.pointer.map_or(cache, |pointer| peek(cache + pointer));
            if table == 0 || index >= peek(table) {
                return None;
            }
            let entry = table + self.entries.first + self.entries.size * u64::from(index);
            let reference = peek::<u16>(entry + self.entries.reference);
            let is_ours = peek::<u16>(entry + self.entries.constant) == constant;
            is_ours.then(|| (peek::<u64>(cache + self.references), reference))
        };
        match self.methods.with_method(thread, method, find).flatten() {
            Some((handle @ 1.., reference)) => {
                // SAFETY: the JVM reads the handle of a class's references as it reads a global one, through the
                // collector's barrier. It lasts as long as the class's loader.
                let references = unsafe { Object::from_raw(handle | self.global_tag) };
                TARGET.object(thread.env, args![references, reference])
            }
            _ => Ok(Object::NULL),
        }
    }
}

static TARGET: Known = Known::on_class(LINKER, "target", "(Ljava/lang/Object;I)Ljava/lang/invoke/MethodHandle;");

impl Bootstraps {
    fn find(structs: &Structs) -> Checked<Bootstraps> {
        if let Ok(both) = structs.field("ConstantPool", "_operands") {
            return Ok(Bootstraps { offsets: both, entries: both });
        }
        let arrays = structs.field("ConstantPool", "_bsm_entries")?;
        Ok(Bootstraps {
            offsets: arrays + structs.field("BSMAttributeEntries", "_offsets")?,
            entries: arrays + structs.field("BSMAttributeEntries", "_bootstrap_methods")?,
        })
    }
}

impl Entries {
    fn find(structs: &Structs) -> Checked<Entries> {
        let Ok(constant) = structs.field("ResolvedIndyEntry", "_cpool_index") else {
            return Ok(Entries {
                pointer: None,
                first: structs.size("ConstantPoolCache")?,
                size: structs.size("ConstantPoolCacheEntry")?,
                constant: structs.field("ConstantPoolCacheEntry", "_indices")?,
                reference: structs.field("ConstantPoolCacheEntry", "_f2")?,
            });
        };
        Ok(Entries {
            pointer: Some(structs.field("ConstantPoolCache", "_resolved_indy_entries")?),
            first: structs.field("Array<ResolvedIndyEntry>", "_data")?,
            size: structs.size("ResolvedIndyEntry")?,
            constant,
            // It is not exported, and lies just before the constant.
            reference: constant - 2,
        })
    }
}
