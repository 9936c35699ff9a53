//! When a plain loop runs on a GPU. Only one with its own memory takes loops, since a launch must leave no trace if any iteration
//! gives up.

use super::code::PlainLoop;
use super::planner::Offered;
use crate::regions::loaded::{Loaded, Start};
use crate::regions::policy::Side;
use crate::regions::{build, devices, residence};
use crate::state::agent;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use sunda_devices::Target;
use sunda_reason::Reason;

impl PlainLoop {
    /// Whether the user has named a GPU that has not turned it down.
    pub fn is_for_named_gpu(&self) -> bool {
        let is_willing = |gpu| devices::why_missing(gpu).is_none() && self.account.refusal_on(gpu).is_none();
        devices::named_gpu(&agent().options).is_some_and(is_willing) && !self.account.gpu_turns.are_too_short()
    }

    /// Whether its kernel for that one is being compiled.
    pub fn awaits_named_gpu(&self) -> bool {
        self.is_for_named_gpu()
            && devices::named_gpu(&agent().options).is_some_and(|gpu| self.account.kernels.is_awaited(gpu))
    }

    /// If so, its gate stays open whatever has become of the processor's kernel.
    pub fn has_hope_of_gpu(&self) -> bool {
        self.is_for_named_gpu()
            || (!self.account.gpu_turns.are_too_short() && self.account.policy.lock().is_gpu_hopeful())
    }

    /// The kernel for the rest of a run, if it is a GPU's turn. That is only at the start, unless no run has ever ended.
    pub(super) fn gpu_kernel(&self, region: &Offered, is_new_run: bool) -> Option<Arc<Loaded>> {
        let last_run = self.last_run.load(Relaxed);
        if !is_new_run && last_run > 0 {
            return None;
        }
        let mut gpus = agent().options.device.targets().filter(|&target| devices::has_own_memory(target));
        let kernel = gpus.find_map(|gpu| self.kernel_on(gpu, region, last_run));
        if residence::is_awaited() && self.has_hope_of_gpu() {
            residence::note_hope();
        }
        kernel
    }

    fn kernel_on(&self, gpu: Target, region: &Offered, last_run: u64) -> Option<Arc<Loaded>> {
        let mut policy = self.account.policy.lock();
        let is_named = devices::named_gpu(&agent().options).is_some();
        if self.account.gpu_turns.are_too_short() {
            policy.contest(gpu).note_setback(Reason::GpuTooShort);
            return None;
        } else if !is_named && last_run > 0 && !policy.is_worth_a_launch(last_run) {
            return None;
        }
        let sides = policy.contest(gpu).sides(self.size());
        drop(policy);
        let Side::Kernel(style) = sides.challenger.unwrap_or(sides.champion) else { return None };
        let loaded = devices::is_found(gpu)
            .then(|| build::obtain(&self.account, region, &Start::Elements(gpu, style), &[]))??;
        if !loaded.context.flags.is_empty() {
            // Another thread could not end it.
            self.account.policy.lock().contest(gpu).note_setback(Reason::GpuLoop);
            return None;
        }
        Some(loaded)
    }
}
