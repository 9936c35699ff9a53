//! What HotSpot has counted, for one compilation and for the race.

use crate::Jvm;
use crate::classes::{Body, Class, Method};
use crate::jni::{Env, Object};
use crate::vm::Counts;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use sunda_bytecode::Code;
use sunda_front::Profile;

/// Each method's counts are read once, so all passes of the front end see the same.
#[derive(Default)]
pub(crate) struct Snapshots {
    /// By [`Body::serial`].
    methods: FxHashMap<u64, Option<Snapshot>>,
    /// Local handles of all classes, by the addresses of their `Klass`.
    loaded: Option<FxHashMap<u64, Object>>,
}

struct Snapshot {
    profile: Arc<Profile>,
    receivers: FxHashMap<u32, Vec<u64>>,
}

impl Snapshots {
    fn of(&mut self, jvm: &Jvm, env: Env, body: &Body) -> Option<&Snapshot> {
        let read = || {
            let Counts { profile, receivers } = jvm.counts(env, body)?;
            Some(Snapshot { profile: profile.into(), receivers })
        };
        self.methods.entry(body.serial).or_insert_with(read).as_ref()
    }

    pub fn profile(&mut self, jvm: &Jvm, env: Env, body: &Body) -> Option<Arc<Profile>> {
        Some(self.of(jvm, env, body)?.profile.clone())
    }

    /// A profile does not keep its classes alive, so only an address that a living class has counts.
    pub fn classes(&mut self, jvm: &Jvm, env: Env, body: &Body, bci: u32) -> Vec<Arc<Class>> {
        let Some(words) = self.of(jvm, env, body).and_then(|snapshot| snapshot.receivers.get(&bci)).cloned() else {
            return Vec::new();
        };
        let list = || {
            let classes = jvm.tool.loaded_classes().into_iter().flatten();
            classes.filter_map(|class| Some((jvm.facts.fields.klass(env, class).ok()?, class))).collect()
        };
        let loaded = self.loaded.get_or_insert_with(list);
        words.iter().filter_map(|word| jvm.class(env, *loaded.get(word)?).ok()).collect()
    }
}

impl Jvm {
    fn counts(&self, env: Env, body: &Body) -> Option<Counts> {
        let code = body.whole.as_ref().or(body.code.as_ref().ok())?;
        self.facts.profiles?.counts(self.thread(env), body.method.key(), code)
    }

    /// Both as they are now, also for a method that no kernel can inline. Its class must be kept alive.
    pub fn profiled_code(&self, env: Env, method: &Method) -> Option<(Code, Option<Profile>)> {
        let code = self.read_code(env, method, &self.pool(env, &method.class).ok()?.constants).ok()?;
        let counts = self.facts.profiles.and_then(|profiles| profiles.counts(self.thread(env), method.key(), &code));
        Some((code, counts.map(|counts| counts.profile)))
    }

    /// A sum of all that HotSpot has counted in the method, in wrapping arithmetic. Its fully optimized code counts
    /// nothing. It makes a local handle.
    pub fn events_counted(&self, env: Env, body: &Body) -> u64 {
        let is_alive = env.local(body.method.class.mirror) != Object::NULL;
        let profiles = self.facts.profiles.filter(|_| is_alive);
        let words = profiles.map(|profiles| profiles.words(self.thread(env), body.method.key()));
        words.into_iter().flatten().fold(0, u64::wrapping_add)
    }
}
