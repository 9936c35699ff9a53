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

/// For a sum and for an average: whether this JDK has been seen to add as [`State`] does. Its specification leaves that open.
static AGREES: [OnceLock<bool>; 2] = [const { OnceLock::new() }; 2];

#[derive(Clone, Copy)]
struct Totals {
    env: Env,
    array: Object,
    length: i32,
}

/// Hands the values to the last sink. `in_java` does so one by one.
pub fn deliver(env: Env, sink: Object, values: &[f64], in_java: impl FnOnce() -> Java<()>) -> Java<()> {
    static TOTALS: Known = Known::on_class(SINKS, "totals", "(Ljava/lang/Object;)[D");
    if values.len() < LEAST_VALUES {
        return in_java();
    }
    let Some(array) = TOTALS.object(env, args![sink])?.non_null() else { return in_java() };
    let outcome = Totals { env, array, length: env.length(array) }.add(values, in_java);
    env.delete(array);
    outcome
}

impl Totals {
    fn add(self, values: &[f64], in_java: impl FnOnce() -> Java<()>) -> Java<()> {
        let is_average = self.length == FOR_AVERAGE;
        let agrees = &AGREES[usize::from(is_average)];
        if agrees.get() == Some(&false) {
            return in_java();
        }
        let Some(state) = pieces::add_all(self.state()?, values, agent().options.isa) else { return in_java() };
        let count = is_average.then(|| self.get(COUNT)).transpose()?.map(|count| count + values.len() as f64);
        if agrees.get().is_some() {
            let places = [(0, state.sum), (1, state.excess), (self.length - 1, state.plain)];
            return places
                .into_iter()
                .chain(count.map(|count| (COUNT, count)))
                .try_for_each(|(at, it)| self.set(at, it));
        }
        in_java()?;
        // A sum that has lost no bits would not tell one formula from another.
        if state.excess != 0.0 {
            let has_count = count.is_none() || count == Some(self.get(COUNT)?);
            _ = agrees.set(has_count && self.state()?.bits() == state.bits());
        }
        Ok(())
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
