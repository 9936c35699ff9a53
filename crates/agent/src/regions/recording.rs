//! Events for the JDK's Flight Recorder. They cost nothing in a JVM that has not started it.

use super::account::Account;
use super::loaded::Start;
use crate::state::{agent, define_helpers};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use sunda_devices::Target;
use sunda_hotspot::{Env, Java, Known, Object, args};
use sunda_reason::{Exit, Reason};

const EVENTS: &str = "sunda/jfr/Events";
/// The JVM prepares this class when the recorder starts, be it by a flag, by `jcmd` or by the program.
const RECORDER_SIGNATURE: &str = "Ljdk/jfr/internal/PlatformRecorder;";

static HAS_STARTED: AtomicBool = AtomicBool::new(false);

/// A class has been prepared.
pub fn notice(signature: &str) {
    if signature == RECORDER_SIGNATURE {
        HAS_STARTED.store(true, Relaxed);
    }
}

pub fn has_started() -> bool {
    HAS_STARTED.load(Relaxed)
}

/// On any thread. `took` is `None` if the cache had the answer.
pub(super) fn compilation(account: &Account, start: &Start, refusal: Option<&Reason>, took: Option<Duration>) {
    static COMMIT: Known = Known::on_class(
        EVENTS,
        "compilation",
        "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;J)V",
    );
    let outcome = match (refusal, took) {
        (Some(_), _) => "refused",
        (None, Some(_)) => "compiled",
        (None, None) => "cached",
    };
    commit(account, |env, source| {
        let reason = refusal.map_or(Ok(Object::NULL), |reason| env.string(&reason.to_string()))?;
        let nanos = took.unwrap_or_default().as_nanos() as i64;
        COMMIT.run(env, args![source, env.string(start.target().name())?, env.string(outcome)?, reason, nanos])
    });
}

/// After a slice, for each device whose race has had another outcome since the last.
pub(super) fn choices(account: &Account) {
    static COMMIT: Known = Known::on_class(EVENTS, "choice", "(Ljava/lang/String;Ljava/lang/String;ZD)V");
    if !has_started() {
        return;
    }
    let news = |target: Target| {
        let mut policy = account.policy.lock();
        let is_used = policy.contest(target).take_news()?;
        Some((target, is_used, policy.gain(target).filter(|_| !agent().options.eager)))
    };
    for (target, is_used, gain) in agent().options.device.targets().filter_map(news) {
        commit(account, |env, source| {
            COMMIT.run(env, args![source, env.string(target.name())?, is_used, gain.unwrap_or(f64::NAN)])
        });
    }
}

/// It has now been taken so often.
pub(super) fn exit(account: &Account, exit: &Exit, count: u64) {
    static COMMIT: Known = Known::on_class(EVENTS, "exit", "(Ljava/lang/String;Ljava/lang/String;J)V");
    if count.is_power_of_two() {
        commit(account, |env, source| COMMIT.run(env, args![source, env.string(&exit.to_string())?, count as i64]));
    }
}

/// `run` gets the name of the account's code. An event that fails is lost.
fn commit(account: &Account, run: impl FnOnce(Env, Object) -> Java<()>) {
    static IS_DEFINED: OnceLock<bool> = OnceLock::new();
    if !has_started() {
        return;
    }
    let source = account.title.get().unwrap_or(&account.label.source.words);
    agent().tool.attached(|env| {
        if *IS_DEFINED.get_or_init(|| define_helpers(env, |name| name.starts_with(EVENTS)).is_ok()) {
            let outcome = env.frame(|| run(env, env.string(source)?));
            outcome.err().into_iter().for_each(|thrown| env.delete(thrown.0));
        }
    });
}
