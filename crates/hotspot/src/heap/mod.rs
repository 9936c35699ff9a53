//! The Java heap as kernels see it: its layout, and what its collector demands of a load.

mod host;
mod thread;
mod writes;

pub use host::Heap;
pub(crate) use thread::{Thread, ThreadLayout};

use crate::jni::{Env, Java};
use crate::known::{Known, UNSAFE, the_unsafe};
use crate::structs::{Checked, Structs, peek};
use sunda_ir::{ClassWord, Layout, LoadCheck, NarrowRefs};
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

pub(crate) struct HeapLayout {
    pub layout: Layout,
    collector: Collector,
    narrow_classes: Option<NarrowRefs>,
    buffers: Option<writes::Buffers>,
    cards: Option<writes::Cards>,
}

impl HeapLayout {
    pub fn find(env: Env, structs: &Structs) -> Checked<HeapLayout> {
        let narrow = |flag, ty, prefix: &str| -> Checked<Option<NarrowRefs>> {
            let field = |name| structs.field(ty, name).or_else(|_| structs.field(ty, &format!("{prefix}.{name}")));
            let (base, shift) = (field("_base")?, field("_shift")?);
            // SAFETY: they are a pointer and an int.
            Ok(structs.is_on(flag).then(|| unsafe { NarrowRefs { base: peek(base), shift: peek(shift) } }))
        };
        let narrow_classes = narrow("UseCompressedClassPointers", "CompressedKlassPointers", "_narrow_klass")?;
        let (class_word, length_offset) = match narrow_classes {
            _ if structs.is_on("UseCompactObjectHeaders") => {
                (ClassWord { offset: 4, narrow: true, shift: COMPACT_CLASS_BIT - 32 }, 8)
            }
            Some(_) => (ClassWord { offset: 8, narrow: true, shift: 0 }, 12),
            None => (ClassWord { offset: 8, narrow: false, shift: 0 }, 16),
        };
        let (collector, load_check) = collector(structs)?;
        let layout = Layout {
            narrow_refs: narrow("UseCompressedOops", "CompressedOops", "_narrow_oop")?,
            class_word,
            length_offset,
            array_bases: array_bases(env).map_err(|_| "the JVM does not say where arrays start")?,
            load_check,
        };
        let (buffers, cards) = (writes::Buffers::find(structs).ok(), writes::Cards::find(structs));
        Ok(HeapLayout { layout, collector, narrow_classes, buffers, cards })
    }

    /// What the header of an instance holds, given HotSpot's `Klass`.
    pub fn class_word(&self, klass: u64) -> u64 {
        self.narrow_classes.map_or(klass, |narrow| klass.wrapping_sub(narrow.base) >> narrow.shift)
    }

    /// While entered.
    fn describe_collector(&self, context: &mut Context) {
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

fn array_bases(env: Env) -> Java<[u32; 4]> {
    static BASE: Known = Known::on_object(UNSAFE, "arrayBaseOffset0", "(Ljava/lang/Class;)I");
    let base = |name| BASE.word(env, &[the_unsafe(env)?, env.find_class(name)?.0]).map(|offset| offset as u32);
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
        let (size_shift, start) =
            (follow(region("RegionSizeBytesShift")?) as u8, follow(follow(table) + region("_bottom")?));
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
