//! Gathers the report from the sites.

use crate::site::Site;
use crate::why::Why;
use crate::{Agent, faults, meter, offload, stored};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};
use sunda_hotspot::{Survey, Tool};
use sunda_kernel::Target;
use sunda_report::{FORMAT, IN_JAVA, Jvm, Pipeline, Report};

/// An exit gets advice if it is taken once for so many elements that a kernel finished.
const FREQUENT: u64 = 1000;

/// See [`Agent::identity`].
pub fn identity(tool: Tool) -> [Option<String>; 2] {
    let command = tool.property("sun.java.command").unwrap_or_default();
    let jar = tool.property("java.class.path").filter(|path| !path.is_empty() && command.starts_with(path));
    let program = jar.filter(|path| path.ends_with(".jar")).or(command.split_whitespace().next().map(String::from));
    // Before JDK 9, HotSpot had numbers of its own.
    let release = tool.property("java.vm.specification.version");
    let build =
        tool.property("java.vm.version").filter(|build| release.as_ref().is_some_and(|it| build.starts_with(it)));
    [program, build.or(release)]
}

pub fn gather(agent: &Agent, finished: bool) -> Report {
    let stood_down = agent.stood_down.get().map(String::as_str);
    let (mut chains, mut positions) = (Vec::<Vec<&Site>>::new(), FxHashMap::default());
    let sites = Site::all();
    for site in sites.iter().filter(|site| site.elements.load(Ordering::Relaxed) > 0 || site.refusal.is_some()) {
        let position = *positions.entry((site.chain, &site.source)).or_insert(chains.len());
        chains.resize_with(chains.len().max(position + 1), Vec::new);
        chains[position].push(site);
    }
    let pipelines = chains.iter().map(|sites| pipeline(sites, stood_down)).collect();
    let [program, version] = agent.identity.clone();
    let jvm = Jvm {
        pid: std::process::id(),
        program,
        version,
        collector: agent.survey.get().and_then(Survey::collector).map(String::from),
        gpu: sunda_gpu::cuda_name(),
        finished,
        seconds: agent.started.elapsed().as_secs_f64(),
        cpu_seconds_in_streams: meter::in_streams().as_secs_f64(),
        cpu_seconds: meter::cpu_time().as_secs_f64(),
    };
    let [stood_down, cache_reason] = [stood_down, stored::reason()].map(|why| why.map(String::from));
    let dropped = agent.jvm.get().copied().flatten().into_iter().flat_map(|jvm| jvm.dropped());
    let without = dropped.map(|(capability, why)| (capability.to_string(), why.clone())).collect();
    Report { format: FORMAT, stood_down, cache_reason, without, faults: faults::all(), jvm: Some(jvm), pipelines }
}

/// The sites have the same functions. The busiest speaks for them.
fn pipeline(sites: &[&Site], stood_down: Option<&str>) -> Pipeline {
    let total =
        |count: fn(&Site) -> &AtomicU64| sites.iter().map(|site| count(site).load(Ordering::Relaxed)).sum::<u64>();
    let (elements, kernel_elements) = (total(|site| &site.elements), total(|site| &site.kernel_elements));
    let busiest = sites.iter().max_by_key(|site| site.elements.load(Ordering::Relaxed)).expect("a chain has a site");
    let (mut exits, mut whys) = (BTreeMap::new(), Vec::new());
    for (why, count) in sites.iter().flat_map(|site| site.exits.lock().clone()) {
        *exits.entry(why.words.to_string()).or_default() += count;
        whys.push(why);
    }
    let commonest = whys.into_iter().max_by_key(|why| (exits[&*why.words], why.words.clone()));
    let refusal = stood_down
        .map(String::from)
        .or(busiest.refusal.clone())
        .map(Why::from)
        .or(busiest.kernels.refusal(Target::Cpu));
    let policy = busiest.policy.lock();
    let is_offloaded = kernel_elements > elements / 2 || (kernel_elements > 0 && !policy.has_lost());
    let is_frequent = |why: &Why| exits[&*why.words] * FREQUENT >= kernel_elements;
    let (reason, why) = match (refusal, commonest.filter(|why| is_frequent(why) || !policy.has_lost() && !is_offloaded))
    {
        (Some(why), _) => (why.words.to_string(), Some(why)),
        (_, Some(why)) => (format!("its elements keep leaving the kernel: {}", why.words), Some(why)),
        _ if policy.has_lost() => ("its kernel was no faster than Java".into(), None),
        _ if policy.wants_kernel() => ("it ended before a kernel could run".into(), None),
        _ => ("it takes too little time to repay compiling".into(), None),
    };
    drop(policy);
    let on_gpu = is_offloaded && 2 * total(|site| &site.gpu_elements) > kernel_elements;
    let gpu_reason = (!on_gpu).then(|| offload::reason(busiest)).flatten();
    let lanes = busiest.lanes.lock().values().copied().max_by_key(|lanes| lanes.elements);
    let compiled = || sites.iter().map(|site| *site.compiled.lock());
    // A stream that is still running has not been timed yet, but its slices have.
    let in_slices: f64 = sites.iter().map(|site| site.policy.lock().time_spent().as_secs_f64()).sum();
    Pipeline {
        source: busiest.source.clone(),
        device: match offload::target().filter(|_| on_gpu) {
            _ if !is_offloaded => IN_JAVA.into(),
            gpu => gpu.unwrap_or(Target::Cpu).to_string(),
        },
        elements,
        kernel_elements,
        deopts: total(|site| &site.deopts),
        reason: if is_offloaded { gpu_reason.clone().filter(|_| offload::is_named()) } else { Some(reason) },
        advice: why.filter(|_| stood_down.is_none()).map(|why| why.advice().into()),
        seconds: Some((total(|site| &site.nanos) as f64 / 1e9).max(in_slices / f64::from(offload::processors()))),
        gain: busiest.policy.lock().gain().map(hundredths),
        exits,
        races: Vec::from_iter(BTreeSet::from_iter(sites.iter().flat_map(|site| site.races.lock().clone()))),
        gpu_reason,
        gpu_seconds: sites.iter().map(|site| site.offload.lock().busy.as_secs_f64()).sum(),
        lanes: lanes.map(|lanes| lanes.lanes),
        lane_axis: lanes.map(|lanes| if lanes.across_elements { "elements" } else { "inner loops" }.into()),
        lane_fill: lanes
            .filter(|lanes| lanes.across_elements)
            .map(|all| hundredths(all.elements as f64 / all.room as f64)),
        compilations: compiled().map(|site| site.count).sum(),
        compile_seconds: compiled().map(|site| site.time.as_secs_f64()).sum(),
        cache_hits: compiled().map(|site| site.cache_hits).sum(),
    }
}

fn hundredths(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}
