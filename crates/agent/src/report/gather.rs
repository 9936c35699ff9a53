//! Gathers the report on the whole JVM.

use super::{meter, pipeline};
use crate::compiler::stored;
use crate::faults;
use crate::regions::account::Account;
use crate::regions::clock;
use crate::state::Agent;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use sunda_devices::Target;
use sunda_hotspot::Survey;
use sunda_reason::Reason;
use sunda_report::{FORMAT, Jvm, Pipeline, Report};

pub fn report(agent: &Agent, finished: bool) -> Report {
    let stood_down = agent.stood_down.get();
    let accounts = Account::all();
    let all = Vec::from_iter(families(&accounts).iter().map(|family| pipeline::describe(agent, family)));
    let won: Option<f64> = all.iter().map(|pipeline| pipeline.won_seconds).sum();
    let (loops, pipelines): (Vec<Pipeline>, Vec<Pipeline>) = all.into_iter().partition(|one| one.is_loop);
    let jvm = Jvm {
        pid: std::process::id(),
        program: agent.program.clone(),
        version: agent.jdk_version.clone(),
        collector: agent.survey.get().and_then(Survey::collector).map(String::from),
        gpu: Target::all().find_map(|target| target.model()),
        finished,
        seconds: agent.started.elapsed().as_secs_f64(),
        cpu_seconds_in_streams: meter::in_streams().as_secs_f64(),
        cpu_seconds: clock::of_process().as_secs_f64(),
    };
    let dropped = agent.jvm.get().copied().flatten().into_iter().flat_map(|jvm| jvm.dropped());
    let start_up_seconds = agent.start_up().as_secs_f64();
    Report {
        format: FORMAT,
        won_seconds: won.map(|won| won - start_up_seconds),
        start_up_seconds,
        stood_down: stood_down.map(Reason::to_string),
        stood_down_code: stood_down.map(|reason| reason.code().into()),
        cache_reason: stored::reason().map(Reason::to_string),
        cache_code: stored::reason().map(|reason| reason.code().into()),
        without: dropped.map(|(capability, why)| (capability.to_string(), why.clone())).collect(),
        faults: faults::all().iter().map(Reason::to_string).collect(),
        jvm: Some(jvm),
        pipelines,
        loops,
    }
}

/// The accounts that are told as one, in the order in which they were opened.
fn families(accounts: &[Arc<Account>]) -> Vec<Vec<&Account>> {
    let mut families: Vec<Vec<&Account>> = Vec::new();
    let mut positions = FxHashMap::default();
    for account in accounts {
        if account.shared.elements.load(Relaxed) > 0 || account.refusal.is_some() || account.label.is_loop {
            let position = *positions
                .entry((account.label.is_loop, account.label.family, &account.label.source))
                .or_insert(families.len());
            if position == families.len() {
                families.push(Vec::new());
            }
            families[position].push(account);
        }
    }
    families
}
