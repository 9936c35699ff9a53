//! One pipeline of the report: where it ran, and why.

use crate::regions::account::Account;
use crate::regions::devices;
use crate::regions::figures::Figures;
use crate::state::Agent;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use sunda_devices::Target;
use sunda_options::DeviceChoice;
use sunda_reason::{Exit, Reason};
use sunda_report::{IN_JAVA, Pipeline};

/// An exit gets advice if it is taken once for so many elements that a kernel finished.
const FREQUENT: u64 = 1000;

/// The accounts have the same functions. The busiest speaks for them.
pub fn describe(agent: &Agent, accounts: &[&Account]) -> Pipeline {
    let total = |count: fn(&Account) -> &AtomicU64| accounts.iter().map(|it| count(it).load(Relaxed)).sum::<u64>();
    let busiest = *accounts.iter().max_by_key(|it| it.shared.elements.load(Relaxed)).expect("a family has an account");
    let figures = Vec::from_iter(accounts.iter().map(|account| account.figures.lock().clone()));
    let own_figures = busiest.figures.lock().clone();
    let elements_on = |target| figures.iter().map(|figures| figures.elements_on(target)).sum::<u64>();
    let kernel_elements = Target::all().map(elements_on).sum::<u64>();
    let elements = total(|account| &account.shared.elements);

    let has_lost = busiest.policy.lock().on_processor().has_lost();
    let is_in_kernel = kernel_elements > elements / 2 || (kernel_elements > 0 && !has_lost);
    // The GPU that has run most speaks for all, or else one that is there.
    let gpus = agent.options.device.targets().filter(|&target| target != Target::PROCESSOR);
    let gpu = gpus.min_by_key(|&gpu| (Reverse(elements_on(gpu)), devices::why_missing(gpu).is_some()));
    let gpu_in_use = gpu.filter(|&gpu| is_in_kernel && 2 * elements_on(gpu) > kernel_elements);
    let device = gpu_in_use.unwrap_or(Target::PROCESSOR);
    let gpu_reason = gpu.filter(|_| gpu_in_use.is_none()).map(|gpu| why_not_on(gpu, busiest));

    let exits = exits(&figures);
    let commonest = exits.iter().max_by_key(|(exit, count)| (**count, exit.to_string()));
    let telling = commonest.filter(|(_, count)| **count * FREQUENT >= kernel_elements || !(has_lost || is_in_kernel));
    let refusal = agent.stood_down.get().cloned().or_else(|| busiest.refusal_on(Target::PROCESSOR));
    let obstacle = refusal.or(telling.map(|(exit, _)| Reason::OftenExits(Box::new((*exit).clone()))));
    let reason = if is_in_kernel {
        gpu_reason.clone().filter(|_| agent.options.device != DeviceChoice::Auto)
    } else {
        Some(obstacle.clone().unwrap_or_else(|| verdict(busiest, &own_figures)))
    };
    let advice = obstacle.as_ref().or(reason.as_ref()).and_then(Reason::advice);

    let lanes = own_figures.lanes.values().max_by_key(|lanes| lanes.elements);
    // A stream that is still running has not been timed yet, but its slices have.
    let in_slices: f64 = accounts.iter().map(|it| it.policy.lock().on_processor().time_spent().as_secs_f64()).sum();
    let in_streams = total(|account| &account.shared.nanos) as f64 / 1e9;
    Pipeline {
        source: busiest.label.source.clone(),
        device: if is_in_kernel { device.name() } else { IN_JAVA }.into(),
        elements,
        kernel_elements,
        deopts: total(|account| &account.deopts),
        reason: reason.as_ref().map(Reason::to_string),
        code: reason.as_ref().map(|reason| reason.code().into()),
        advice: advice.map(String::from),
        seconds: Some(in_streams.max(in_slices / f64::from(devices::processors()))),
        gain: busiest.policy.lock().gain(device).map(hundredths),
        exits: by_words(&exits),
        exit_codes: exits.keys().map(|exit| (exit.to_string(), exit.code().into())).collect(),
        races: Vec::from_iter(BTreeSet::from_iter(figures.iter().flat_map(|figures| figures.races.clone()))),
        conflict: own_figures.conflict.clone(),
        gpu_reason: gpu_reason.as_ref().map(Reason::to_string),
        gpu_code: gpu_reason.as_ref().map(|reason| reason.code().into()),
        gpu_seconds: figures.iter().map(|figures| figures.gpu_time.as_secs_f64()).sum(),
        lanes: lanes.map(|lanes| lanes.lanes),
        lane_axis: lanes.map(|lanes| if lanes.across_elements { "elements" } else { "inner loops" }.into()),
        lane_fill: lanes.filter(|it| it.across_elements).map(|it| hundredths(it.elements as f64 / it.room as f64)),
        compilations: figures.iter().map(|figures| figures.compilations).sum(),
        compile_seconds: figures.iter().map(|figures| figures.compile_time.as_secs_f64()).sum(),
        cache_hits: figures.iter().map(|figures| figures.cache_hits).sum(),
    }
}

fn exits(figures: &[Figures]) -> FxHashMap<&Exit, u64> {
    let mut exits = FxHashMap::default();
    for (exit, count) in figures.iter().flat_map(|figures| &figures.exits) {
        *exits.entry(&**exit).or_default() += count;
    }
    exits
}

/// Two constructs may have the same words.
fn by_words(exits: &FxHashMap<&Exit, u64>) -> BTreeMap<String, u64> {
    let mut by_words = BTreeMap::new();
    for (exit, count) in exits {
        *by_words.entry(exit.to_string()).or_default() += count;
    }
    by_words
}

/// Why Java runs a region that nothing keeps from having a kernel.
fn verdict(account: &Account, figures: &Figures) -> Reason {
    let policy = account.policy.lock();
    let is_mostly_unwatched = account.shared.least_size.load(Relaxed) > 0
        && account.shared.elements.load(Relaxed) > 2 * policy.on_processor().elements_timed();
    if policy.on_processor().has_lost() {
        figures.conflict.clone().map_or(Reason::NoFaster, |[one, other]| Reason::Dependence(one, other))
    } else if policy.is_hot() {
        Reason::EndedEarly
    } else if is_mostly_unwatched {
        Reason::ShortStreams
    } else {
        Reason::TooShort
    }
}

fn why_not_on(gpu: Target, account: &Account) -> Reason {
    let refusal = devices::why_missing(gpu).or_else(|| account.refusal_on(gpu));
    refusal.unwrap_or_else(|| account.policy.lock().contest(gpu).obstacle())
}

fn hundredths(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}
