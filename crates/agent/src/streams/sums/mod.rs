//! Adds a kernel's values to the totals of `DoubleStream.sum` or `average`, [in lanes](pieces) and in place of the JDK's sink.

mod pieces;
#[cfg(test)]
mod tests;

use super::chain::SINKS;
use crate::state::agent;
use pieces::State;
use std::sync::OnceLock;
use sunda_hotspot::{Env, Java, JavaValue, Known, Object, args};
use sunda_ir::JavaType;

/// Java adds fewer as quickly.
const LEAST_VALUES: usize = 512;
/// The JDK's array has the sum and its excess first, and the plain sum last. That of an average has a count in between.
const FOR_AVERAGE: i32 = 4;
const COUNT: i32 = 2;

/// Their sum loses bits in several steps, which tells one formula from another.
const PROBE: [f64; 6] = [0.1, 7.7e5, -3.3, 1e-7, 1.0 / 3.0, 2.9e3];

/// For a sum and for an average: whether this JDK has been seen to add as [`State`] does. Its specification leaves that open.
static AGREES: [OnceLock<bool>; 2] = [const { OnceLock::new() }; 2];

#[derive(Clone, Copy)]
struct Totals {
    env: Env,
    array: Object,
    length: i32,
}

/// Hands the values to the last sink. `in_java` does so one by one.
pub fn deliver(env: Env, sink: Object, values: &[f64], in_java: &dyn Fn(&[f64]) -> Java<()>) -> Java<()> {
    static TOTALS: Known = Known::on_class(SINKS, "totals", "(Ljava/lang/Object;)[D");
    if values.len() < LEAST_VALUES {
        return in_java(values);
    }
    let Some(array) = TOTALS.object(env, args![sink])?.non_null() else { return in_java(values) };
    let totals = Totals { env, array, length: env.length(array) };
    let agrees = &AGREES[usize::from(totals.has_count())];
    if agrees.get().is_none() {
        _ = agrees.set(totals.probe(in_java)?);
    }
    let is_added = agrees.get() == Some(&true) && totals.add(values)?;
    env.delete(array);
    if is_added { Ok(()) } else { in_java(values) }
}

impl Totals {
    fn has_count(self) -> bool {
        self.length == FOR_AVERAGE
    }

    /// Says whether it could.
    fn add(self, values: &[f64]) -> Java<bool> {
        let Some(state) = pieces::add_all(self.state()?, values, agent().options.isa) else { return Ok(false) };
        self.set(0, state.sum)?;
        self.set(1, state.excess)?;
        self.set(self.length - 1, state.plain)?;
        if self.has_count() {
            self.set(COUNT, self.get(COUNT)? + values.len() as f64)?;
        }
        Ok(true)
    }

    /// Whether the sink adds as [`State`] does. The totals are as before afterwards.
    fn probe(self, in_java: &dyn Fn(&[f64]) -> Java<()>) -> Java<bool> {
        let before = (0..self.length).map(|index| self.get(index)).collect::<Java<Vec<f64>>>()?;
        (0..self.length).try_for_each(|index| self.set(index, 0.0))?;
        in_java(&PROBE)?;
        let counts = !self.has_count() || self.get(COUNT)? == PROBE.len() as f64;
        let adds = self.state()?.bits() == State::default().add_each(&PROBE).bits();
        (0..).zip(before).try_for_each(|(index, value)| self.set(index, value))?;
        log::debug!("the JDK's sum {} be added up in lanes", if counts && adds { "can" } else { "cannot" });
        Ok(counts && adds)
    }

    fn state(self) -> Java<State> {
        Ok(State { sum: self.get(0)?, excess: self.get(1)?, plain: self.get(self.length - 1)? })
    }

    fn get(self, index: i32) -> Java<f64> {
        Ok(f64::from_bits(self.env.element(self.array, index, JavaType::Double)?.bits()))
    }

    fn set(self, index: i32, value: f64) -> Java<()> {
        self.env.set_element(self.array, index, JavaType::Double, JavaValue::number(JavaType::Double, value.to_bits()))
    }
}
