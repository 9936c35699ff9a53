//! One pipeline of the report: where it ran, and why.

use super::why::{Findings, why_not_on};
use crate::regions::account::Account;
use crate::regions::devices;
use crate::regions::figures::{Figures, Place};
use crate::state::Agent;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use sunda_devices::Target;
use sunda_options::DeviceChoice;
use sunda_reason::{Exit, Reason};
use sunda_report::{IN_JAVA, Location, Pipeline};

/// A kernel that has won counts only if it has run one element in so many.
const LEAST_SHARE: u64 = 10;
/// For a kernel that gains less, the report says what holds it back.
const GOOD_GAIN: f64 = 2.0;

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
    // Under `eager` Java runs seldom, and is cold when it does.
    let kernel_gain = |device| {
        let policy = busiest.policy.lock();
        let sampled = policy.ledger.sampled_gain().filter(|_| device == Target::PROCESSOR);
        sampled.or(policy.gain(device)).filter(|_| !agent.options.eager)
    };
    let findings =
        Findings { account: busiest, figures: &own_figures, kernel_gain: kernel_gain(Target::PROCESSOR), has_lost };
    let has_share = kernel_elements > elements / 2 || (kernel_elements > elements / LEAST_SHARE && !has_lost);
    let is_in_kernel = has_share && !findings.is_terminal_work();
    // The GPU that has run most speaks for all, or else one that is there.
    let is_loop = busiest.label.is_loop;
    let gpus = agent
        .options
        .device
        .targets()
        .filter(|&target| if is_loop { devices::has_own_memory(target) } else { target != Target::PROCESSOR });
    let gpu = gpus.min_by_key(|&gpu| (Reverse(elements_on(gpu)), devices::why_missing(gpu).is_some()));
    let gpu_in_use = gpu.filter(|&gpu| is_in_kernel && 2 * elements_on(gpu) > kernel_elements);
    let device = gpu_in_use.unwrap_or(Target::PROCESSOR);
    let gpu_reason = gpu.filter(|_| gpu_in_use.is_none()).map(|gpu| why_not_on(gpu, busiest));

    let exits = exits(&figures);
    let reason = if is_in_kernel {
        gpu_reason.clone().filter(|_| agent.options.device != DeviceChoice::Auto)
    } else {
        Some(agent.stood_down.get().cloned().unwrap_or_else(|| findings.why_in_java()))
    };
    let to_avoid = findings.exit_to_avoid().filter(|_| is_in_kernel);
    let advice = to_avoid.as_ref().or(reason.as_ref()).and_then(Reason::advice);
    let hindrance = findings.hindrance().filter(|_| findings.kernel_gain.is_some_and(|gain| gain < GOOD_GAIN));

    let lanes = own_figures.lanes.values().max_by_key(|lanes| lanes.elements);
    // A stream that is still running has not been timed yet, but its slices have.
    let in_slices: f64 = accounts.iter().map(|it| it.policy.lock().on_processor().time_spent().as_secs_f64()).sum();
    let in_streams = total(|account| &account.shared.nanos) as f64 / 1e9;
    let threads = if is_loop { busiest.policy.lock().ledger.threads() } else { devices::processors().into() };
    let seconds = in_streams.max(in_slices / threads);
    let won_seconds =
        accounts.iter().map(|account| seconds_won(account)).sum::<Option<f64>>().filter(|_| !agent.options.eager);
    let gain = won_seconds.filter(|_| kernel_elements > 0).map(|won| (1.0 + won / seconds).max(0.0));
    let Place { words: source, method, jar } = busiest.label.source.clone();
    let places = figures.iter().flat_map(|figures| figures.places.values().cloned());
    Pipeline {
        is_loop,
        source,
        method,
        jar,
        places: places.map(|Place { words, method, jar }| (words, Location { method, jar })).collect(),
        device: if is_in_kernel { device.name() } else { IN_JAVA }.into(),
        elements,
        kernel_elements,
        deopts: total(|account| &account.deopts),
        reason: reason.as_ref().map(Reason::to_string),
        code: reason.as_ref().map(|reason| reason.code().into()),
        advice: advice.map(String::from),
        seconds: Some(seconds),
        won_seconds,
        gain: gain.map(hundredths),
        kernel_gain: kernel_gain(device).map(hundredths),
        expected_gain: if let Some(Reason::Observed(forecast)) = &reason { Some(forecast.gain()) } else { None },
        hindrance: hindrance.map(|hindrance| hindrance.to_string()),
        hindrance_code: hindrance.map(|hindrance| <&str>::from(hindrance).into()),
        continuations: figures.iter().map(|figures| figures.continuations).sum(),
        exits: by_words(&exits),
        exit_codes: exits.keys().map(|exit| (exit.to_string(), exit.code().into())).collect(),
        races: Vec::from_iter(BTreeSet::from_iter(figures.iter().flat_map(|figures| figures.races.clone()))),
        conflict: own_figures.conflict.clone(),
        gpu_reason: gpu_reason.as_ref().map(Reason::to_string),
        gpu_code: gpu_reason.as_ref().map(|reason| reason.code().into()),
        gpu_seconds: figures.iter().map(|figures| figures.on_gpus.busy.as_secs_f64()).sum(),
        bytes_to_device: figures.iter().map(|figures| figures.on_gpus.bytes_to_device).sum(),
        bytes_from_device: figures.iter().map(|figures| figures.on_gpus.bytes_from_device).sum(),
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
    for (exit, taken) in figures.iter().flat_map(|figures| &figures.exits) {
        *exits.entry(&**exit).or_default() += taken.count;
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

/// On the clock. Compiling is taken to have kept the program from its share of the processors.
fn seconds_won(account: &Account) -> Option<f64> {
    let ledger = &account.policy.lock().ledger;
    Some((ledger.saved()?.elapsed - ledger.spent / f64::from(devices::processors())) / 1e9)
}

fn hundredths(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}
