//! Objects as kernels see them: their layout, and what the collector demands of a load.

use super::fields::Fields;
use super::structs::{Checked, Structs, peek};
use super::{Thread, probe};
use crate::args;
use crate::jni::{Env, Java, Object};
use crate::known::{Known, UNSAFE, the_unsafe};
use sunda_ir::{ClassWord, JavaType, Layout, LoadCheck, NarrowRefs, Place};
use sunda_kernel::Context;

/// Where a compact header keeps its class pointer.
const COMPACT_CLASS_BIT: u8 = 42;
/// Shenandoah's states `cset` and `pinned_cset`.
const MOVING_STATES: [&str; 2] = ["ShenandoahHeapRegion::_cset", "ShenandoahHeapRegion::_pinned_cset"];

/// What the load check needs at run time.
#[derive(Clone, Copy)]
enum Collector {
    StopsTheWorld,
    /// The addresses of ZGC's variables.
    Colors {
        bad_bits: u64,
        shift: Option<u64>,
    },
    /// Where Shenandoah's table of regions would start, if the heap began at address 0.
    Regions(u64),
}

pub(crate) struct ObjectLayout {
    pub layout: Layout,
    collector: Collector,
    narrow_classes: Option<NarrowRefs>,
}

impl ObjectLayout {
    pub(super) fn find(thread: Thread, structs: &Structs, fields: &Fields) -> Checked<ObjectLayout> {
        let env = thread.env;
        if has_value_objects(env).map_err(|_| "the JVM cannot box a number")? {
            return Err("the JVM has value classes, whose objects may lie inside others".into());
        }
        let narrow = |is_used: bool, ty, prefix: &str| -> Checked<Option<NarrowRefs>> {
            let field = |name| structs.field(ty, name).or_else(|_| structs.field(ty, &format!("{prefix}.{name}")));
            let base = field("_base")?;
            let shift = field("_shift")?;
            // SAFETY: they are a pointer and an int.
            Ok(is_used.then(|| unsafe { NarrowRefs { base: peek(base), shift: peek(shift) } }))
        };
        // A JVM that has no such flag always compresses them.
        let flag = "UseCompressedClassPointers";
        let narrow_classes =
            narrow(structs.is_on(flag) || !structs.has_flag(flag), "CompressedKlassPointers", "_narrow_klass")?;
        let (class_word, length_offset) = match narrow_classes {
            _ if structs.is_on("UseCompactObjectHeaders") => {
                (ClassWord { offset: 4, narrow: true, shift: COMPACT_CLASS_BIT - 32 }, 8)
            }
            Some(_) => (ClassWord { offset: 8, narrow: true, shift: 0 }, 12),
            None => (ClassWord { offset: 8, narrow: false, shift: 0 }, 16),
        };
        let (collector, load_check) = collector(structs)?;
        let layout = Layout {
            narrow_refs: narrow(structs.is_on("UseCompressedOops"), "CompressedOops", "_narrow_oop")?,
            class_word,
            length_offset,
            array_bases: array_bases(env).map_err(|_| "the JVM does not say where arrays start")?,
            load_check,
        };
        let objects = ObjectLayout { layout, collector, narrow_classes };
        probe(env, "objects", || Ok(objects.reads_sample(thread, fields)?.then_some(())))?;
        Ok(objects)
    }

    /// The sample is an array of longs in an array of arrays.
    fn reads_sample(&self, thread: Thread, fields: &Fields) -> Java<bool> {
        const FIRST: u64 = 0x1122_3344_5566;
        let env = thread.env;
        let layout = self.layout;
        let inner = env.array_of(JavaType::Long, &[FIRST, 7, 9])?;
        let outer = env.objects(env.class_of(inner), &[inner])?;
        let class = env.class_of(inner);
        let class_word = self.class_word(fields.klass(env, class)?);
        let class_word_of_class = self.class_word(fields.klass(env, env.class_of(class))?);
        let first = |ty| u64::from(layout.access(Place::Element(ty)).offset);
        let mut context = Context::default();
        // SAFETY: the handles are local ones, and no read goes further than a header's size into an array of three
        // longs, or than the VM itself says into the other.
        Ok(thread.entered(|| unsafe {
            self.describe_collector(&mut context);
            let [inner, outer] = [inner, outer].map(|array| peek::<u64>(array.word()));
            let stored = read(outer + first(JavaType::Object), layout.narrow_refs.is_some());
            // A concurrent collector may have moved the inner array, and not yet told the outer one.
            let may_be_stale = stored & context.bad_bits != 0 || matches!(layout.load_check, LoadCheck::Regions { .. });
            read(inner + u64::from(layout.length_offset), true) == 3
                && read(inner + first(JavaType::Long), false) == FIRST
                && self.class_word_in(inner) == class_word
                && self.class_word_in(peek(class.word())) == class_word_of_class
                && (layout.decompress(stored) >> context.load_shift == inner || may_be_stale)
        }))
    }

    /// What the header of an instance holds, given HotSpot's `Klass`.
    pub fn class_word(&self, klass: u64) -> u64 {
        self.narrow_classes.map_or(klass, |narrow| klass.wrapping_sub(narrow.base) >> narrow.shift)
    }

    /// The same, given a local handle of an instance.
    pub fn class_word_of(&self, thread: Thread, object: Object) -> u64 {
        // SAFETY: the thread has entered, and a local handle holds an address then.
        thread.entered(|| unsafe { self.class_word_in(peek(object.word())) })
    }

    /// The other way round. A narrow word may have junk in its high half.
    pub(super) fn klass(&self, class_word: u64) -> u64 {
        self.narrow_classes.map_or(class_word, |narrow| narrow.base + (u64::from(class_word as u32) << narrow.shift))
    }

    /// # Safety
    /// The thread must have entered, and the address must be that of an object.
    pub(super) unsafe fn class_word_in(&self, object: u64) -> u64 {
        let word = self.layout.class_word;
        // SAFETY: the caller vouches for the address.
        unsafe { read(object + u64::from(word.offset), word.narrow) >> word.shift }
    }

    /// While entered.
    pub fn describe_collector(&self, context: &mut Context) {
        match self.collector {
            Collector::StopsTheWorld => {}
            Collector::Regions(table) => context.regions = table,
            // SAFETY: they are words of the VM, which change only at safepoints.
            Collector::Colors { bad_bits, shift } => unsafe {
                (context.bad_bits, context.load_shift) = (peek(bad_bits), shift.map_or(0, |shift| peek(shift)));
            },
        }
    }
}

/// # Safety
/// There must be four bytes at the address, or eight unless it is `narrow`.
pub(super) unsafe fn read(address: u64, narrow: bool) -> u64 {
    // SAFETY: the caller vouches for the address.
    unsafe { if narrow { peek::<u32>(address).into() } else { peek(address) } }
}

/// # Safety
/// As for [`read`].
pub(super) unsafe fn write(address: u64, narrow: bool, value: u64) {
    // SAFETY: the caller vouches for the address.
    unsafe {
        if narrow {
            (address as *mut u32).write_volatile(value as u32)
        } else {
            (address as *mut u64).write_volatile(value)
        }
    }
}

/// Two boxes of the same number are then the same object.
fn has_value_objects(env: Env) -> Java<bool> {
    static BOX: Known = Known::on_class("java/lang/Double", "valueOf", "(D)Ljava/lang/Double;");
    Ok(env.same(BOX.object(env, args![1.5])?, BOX.object(env, args![1.5])?))
}

fn array_bases(env: Env) -> Java<[u32; 4]> {
    static BASE: Known = Known::on_object(UNSAFE, "arrayBaseOffset0", "(Ljava/lang/Class;)I");
    let base = |name| BASE.bits(env, args![the_unsafe(env)?, env.find_class(name)?]).map(|offset| offset as u32);
    Ok([base("[B")?, base("[S")?, base("[I")?, base("[J")?])
}

fn collector(structs: &Structs) -> Checked<(Collector, LoadCheck)> {
    // SAFETY: each address is that of a pointer, as the VM's tables say.
    let follow = |address: u64| unsafe { peek::<u64>(address) };
    if ["UseG1GC", "UseParallelGC", "UseSerialGC", "UseEpsilonGC"].iter().any(|flag| structs.is_on(flag)) {
        Ok((Collector::StopsTheWorld, LoadCheck::None))
    } else if structs.is_on("UseZGC") {
        // JDK 21 has both kinds, and calls the older one X.
        let is_x = structs.field("XGlobalsForVMStructs", "_instance_p").is_ok() && !structs.is_on("ZGenerational");
        let ty = if is_x { "XGlobalsForVMStructs" } else { "ZGlobalsForVMStructs" };
        let variable =
            |name| Ok::<_, String>(follow(follow(structs.field(ty, "_instance_p")?) + structs.field(ty, name)?));
        let collector = match variable("_ZPointerLoadShift") {
            Ok(shift) => Collector::Colors { bad_bits: variable("_ZPointerLoadBadMask")?, shift: Some(shift) },
            Err(_) => Collector::Colors {
                bad_bits: variable(if is_x { "_XAddressBadMask" } else { "_ZAddressBadMask" })?,
                shift: None,
            },
        };
        Ok((collector, LoadCheck::Colors))
    } else if structs.is_on("UseShenandoahGC") {
        let region = |name| structs.field("ShenandoahHeapRegion", name);
        let table =
            follow(follow(structs.field("Universe", "_collectedHeap")?) + structs.field("ShenandoahHeap", "_regions")?);
        let size_shift = follow(region("RegionSizeBytesShift")?) as u8;
        let start = follow(follow(table) + region("_bottom")?);
        let moving = [structs.constant(MOVING_STATES[0])? as u32, structs.constant(MOVING_STATES[1])? as u32];
        let check = LoadCheck::Regions { size_shift, state_offset: region("_state")? as u32, moving };
        if !start.is_multiple_of(1 << size_shift) {
            return Err("Shenandoah's regions are not aligned".into());
        }
        Ok((Collector::Regions(table.wrapping_sub((start >> size_shift) * 8)), check))
    } else {
        Err("Sunda does not know this garbage collector".into())
    }
}
