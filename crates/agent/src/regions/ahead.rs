//! Values that a GPU has computed for a whole region, before the region is cut into parts.
//!
//! A floating-point sum depends on how the JDK cuts its stream. So one launch computes all values, the stream is then cut as
//! it would be without Sunda, and each part takes its own. A part may still be running when an exception has ended its region,
//! so it knows the values only by a number.

use super::account::Account;
use super::clock;
use super::devices::processors;
use super::loaded::Loaded;
use super::policy::{Turn, Work};
use super::prepared::{self, Prepared};
use super::region::{Elements, Emitted};
use super::{recording, residence};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use sunda_device::Discarded;
use sunda_hotspot::{Java, Jvm, Object};
use sunda_ir::Output;

/// The most elements whose values wait in memory.
const MAX_ELEMENTS: u64 = 1 << 24;

static COMPUTED: Mutex<BTreeMap<u64, Arc<Computed>>> = Mutex::new(BTreeMap::new());

struct Computed {
    jvm: &'static Jvm,
    loaded: Arc<Loaded>,
    account: Arc<Account>,
    /// The first element, and how many have run.
    first: i64,
    elements: u32,
    values: Vec<u64>,
    value_bytes: usize,
    /// Each stretch of elements that have emitted a value, with the number of values before it.
    emitters: Vec<(Range<u32>, u32)>,
    turn: Turn,
    /// On all threads: for the launch, and for the parts so far.
    nanos: AtomicU64,
}

/// The bytes of each value, if a region of this size can be computed ahead.
pub(super) fn value_bytes(loaded: &Loaded, elements: u64) -> Option<usize> {
    let Output::Ordered(kind) = loaded.kernel.tables.output else { return None };
    (elements <= MAX_ELEMENTS).then_some(kind.bits() as usize / 8)
}

/// Runs the first elements, and mostly all. It makes local handles.
pub(super) fn compute(
    jvm: &'static Jvm,
    account: &Account,
    region: &dyn Elements,
    loaded: Arc<Loaded>,
    turn: Turn,
    first: i64,
) -> Java<Result<(), Option<Discarded>>> {
    static NUMBERS: AtomicU64 = AtomicU64::new(1);
    let began = clock::now();
    let count = region.extent().elements;
    let value_bytes = value_bytes(&loaded, count).expect("the caller has asked");
    let Some(mut kernel) = Prepared::new(jvm, account, region, loaded.clone(), 0)? else { return Ok(Err(None)) };
    kernel.is_strict = true;
    let outcome = kernel.launch(first, count as u32, &[]);
    account.figures.lock().on_gpus += kernel.usage;
    let ran = match outcome? {
        Ok(ran) => ran,
        Err(discarded) => return Ok(Err(Some(discarded))),
    };
    account.shared.elements.fetch_add(ran.started.into(), Relaxed);
    *account.figures.lock().kernel_elements.entry(loaded.context.start.target()).or_default() += u64::from(ran.started);
    residence::credit(ran.started.into());

    let number_values = |before: &mut u32, stretch: Range<u32>| {
        Some((stretch.clone(), std::mem::replace(before, *before + stretch.len() as u32)))
    };
    let computed = Computed {
        jvm,
        loaded,
        account: account.me.upgrade().expect("a region keeps its account"),
        first,
        elements: ran.started,
        values: kernel.into_values(),
        value_bytes,
        emitters: ran.emitters.into_iter().scan(0, number_values).collect(),
        turn,
        nanos: ((clock::now().saturating_sub(began) * processors()).as_nanos() as u64).into(),
    };
    let number = NUMBERS.fetch_add(1, Relaxed);
    region.share_computed(number)?;
    COMPUTED.lock().insert(number, Arc::new(computed));
    Ok(Ok(()))
}

/// Hands a part the values of its first elements, as far as they have run. Gives their number. Once the region has ended,
/// nobody wants any.
pub fn deliver(number: u64, region: &dyn Elements, first: i64, count: u64) -> Java<u64> {
    let Some(computed) = COMPUTED.lock().get(&number).cloned() else { return Ok(count) };
    let Computed { jvm, loaded, values, value_bytes, .. } = &*computed;
    let start = first.wrapping_sub(computed.first) as u64;
    let [start, end] = [start, start.saturating_add(count)].map(|element| element.min(computed.elements.into()) as u32);
    let [from, to] = [start, end].map(|element| computed.values_before(element));
    if from < to {
        let bytes = &bytemuck::cast_slice(values)[from as usize * value_bytes..to as usize * value_bytes];
        let emitted = Emitted::Values { bytes, count: to - from, objects: Object::NULL };
        let (outcome, took) = clock::timed(|| prepared::deliver(jvm, region, loaded, emitted, first));
        computed.nanos.fetch_add(took.as_nanos() as u64, Relaxed);
        outcome?;
    }
    Ok((end - start).into())
}

/// The region has ended.
pub fn release(number: u64) {
    let Some(computed) = COMPUTED.lock().remove(&number) else { return };
    let nanos = computed.nanos.load(Relaxed) as f64;
    let work = Work { elements: computed.elements.into(), nanos, other_threads: processors() - 1, ..Work::default() };
    computed.account.update(|policy| policy.record(computed.loaded.context.start.target(), computed.turn, work));
    recording::choices(&computed.account);
}

impl Computed {
    fn values_before(&self, element: u32) -> u32 {
        let begun = self.emitters.partition_point(|(stretch, _)| stretch.start < element);
        self.emitters[..begun].last().map_or(0, |(stretch, before)| before + stretch.end.min(element) - stretch.start)
    }
}
