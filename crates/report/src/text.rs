//! A report in words, for a terminal and for the page.

use crate::{Pipeline, Report};
use std::cmp::Reverse;
use std::fmt;
use sunda_devices::Target;
use sunda_dump::printable;
use sunda_reason::PROMISING;

/// The commonest exits of a pipeline that get a line each.
const MAX_EXITS: usize = 5;

pub fn seconds(time: f64) -> String {
    if time < 0.9995 { format!("{:.0} ms", time * 1000.0) } else { format!("{time:.2} s") }
}

/// Such as `1,024 elements`.
pub fn count(number: u64, noun: &str) -> String {
    let mut digits = number.to_string();
    (1..=(digits.len() - 1) / 3).for_each(|group| digits.insert(digits.len() + 1 - 4 * group, ','));
    format!("{digits} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The code is what to look up in `docs/reasons.md`. An old report has none.
fn with_code(words: &str, code: &Option<String>) -> String {
    code.as_ref().map_or(words.into(), |code| format!("{words} [{code}]"))
}

/// Such as `org.ejml.Solver.step in ejml.jar`.
fn location(method: &Option<String>, jar: &Option<String>) -> Option<String> {
    let jar = jar.as_ref().map(|jar| format!(" in {jar}")).unwrap_or_default();
    method.as_ref().map(|method| format!("{method}{jar}"))
}

impl Report {
    fn balance(&self) -> Option<String> {
        let won = self.won_seconds.filter(|_| self.stood_down.is_none())?;
        let time = seconds(won.abs());
        let outcome = if won > 0.0 { format!("saved about {time}") } else { format!("cost about {time}") };
        let compiling: f64 = self.all().map(|one| one.compile_seconds).sum();
        let compiled =
            if compiling > 0.0 { format!(" and {} of compiling", seconds(compiling)) } else { String::new() };
        Some(format!("In all, Sunda {outcome}, counting its start{compiled}."))
    }

    /// If Sunda has only observed.
    fn outlook(&self) -> Option<String> {
        let gains = |one: &&Pipeline| one.expected_gain.is_some_and(|gain| 100.0 * gain >= PROMISING.into());
        let gaining = Vec::from_iter(self.all().filter(gains));
        let time = seconds(gaining.iter().filter_map(|one| one.seconds).sum());
        self.all().any(|one| one.expected_gain.is_some()).then(|| match gaining.len() {
            0 => "Sunda only observed, and expects nothing to gain much.".into(),
            count => format!("Sunda only observed, and expects a gain for {count} of them, which took {time}."),
        })
    }

    pub fn title(&self) -> String {
        let Some(jvm) = &self.jvm else { return "A JVM".into() };
        let version = jvm.version.as_ref().map(|version| format!(", JDK {version}")).unwrap_or_default();
        let collector = jvm.collector.as_ref().map(|collector| format!(", {collector}")).unwrap_or_default();
        format!("{} (process {}{version}{collector})", jvm.program.as_deref().unwrap_or("A JVM"), jvm.pid)
    }

    /// Sentences about the whole JVM.
    pub fn overview(&self) -> Vec<String> {
        let share = |all: &[Pipeline], noun| {
            let in_kernels = all.iter().filter(|one| one.is_in_kernel()).count();
            (!all.is_empty()).then(|| format!("{in_kernels} of {}", count(all.len() as u64, noun)))
        };
        let shares =
            Vec::from_iter(share(&self.pipelines, "pipeline").into_iter().chain(share(&self.loops, "hot loop")));
        let mut lines = Vec::from_iter(self.balance());
        lines.push(match &self.stood_down {
            Some(why) => format!("Sunda stood down: {}.", with_code(why, &self.stood_down_code)),
            None if self.is_empty() && !self.faults.is_empty() => {
                "Sunda saw no parallel stream and no hot loop.".into()
            }
            None if self.is_empty() => {
                "It ran no parallel stream and no hot loop of a kind that Sunda watches, so Sunda had nothing to do."
                    .into()
            }
            None => format!("{} ran in kernels.", shares.join(" and ")),
        });
        lines.extend(self.outlook());
        if let Some(jvm) = self.jvm.as_ref().filter(|_| self.stood_down.is_none()) {
            lines.push(format!(
                "It {} {}. Of its {} of CPU time, {:.0}% was outside parallel streams.",
                if jvm.finished { "ran for" } else { "had not ended after" },
                seconds(jvm.seconds),
                seconds(jvm.cpu_seconds),
                100.0 * jvm.share_outside_streams()
            ));
        }
        lines.extend(self.cache_reason.as_ref().map(|why| format!("The kernel cache was not used: {why}.")));
        lines.extend(self.without.iter().map(|(capability, why)| format!("Sunda did without {capability}: {why}.")));
        lines
            .extend(self.faults.iter().map(|fault| format!("Java ran on after {fault}. Please report this as a bug.")));
        lines
    }
}

impl Pipeline {
    /// Where it ran, and how well.
    pub fn verdict(&self) -> String {
        let lanes = self.lanes.filter(|_| self.device == Target::PROCESSOR.name()).map(|lanes| {
            match self.lane_axis.as_deref() {
                _ if self.is_loop => format!("{lanes} lanes"),
                Some("inner loops") => format!("{lanes} lanes along inner loops"),
                _ => format!("{lanes} lanes"),
            }
        });
        let in_kernel = self.kernel_gain.map(|gain| format!(" ({gain:.1}x while its kernel ran)")).unwrap_or_default();
        let kernel_gain = if self.won_seconds.is_some() { self.kernel_gain } else { self.kernel_gain.or(self.gain) };
        let parts = match self.is_in_kernel() {
            true => [
                Some(self.device.clone()),
                lanes,
                self.gain.map(|gain| format!("{gain:.1}x as fast as Java{in_kernel}")),
            ],
            false => {
                [Some("in Java".into()), None, kernel_gain.map(|gain| format!("its kernel was {gain:.1}x as fast"))]
            }
        };
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    /// Its class, method and jar.
    pub fn location(&self) -> Option<String> {
        location(&self.method, &self.jar)
    }

    /// With the method and the jar of the line that the words name, unless that is the pipeline's own method.
    fn located(&self, words: &str) -> String {
        let named = self.places.iter().find(|(place, _)| words.split(' ').any(|word| word == *place));
        let other = named.filter(|(_, at)| at.method != self.method).and_then(|(_, at)| location(&at.method, &at.jar));
        other.map_or(words.into(), |location| format!("{words}; that line is in {location}"))
    }

    pub fn counts(&self) -> String {
        let elements = count(self.elements, if self.is_loop { "iteration" } else { "element" });
        let share = self.kernel_elements as f64 / self.elements.max(1) as f64;
        match (self.kernel_elements, self.deopts) {
            _ if self.is_loop && self.elements == 0 => "a loop whose iterations were not counted".into(),
            (0, 0) => elements,
            _ => format!("{elements}, {:.0}% in a kernel, {}", 100.0 * share, count(self.deopts, "deoptimization")),
        }
    }

    /// What else there is to say, each under a label.
    pub fn remarks(&self) -> Vec<(&'static str, String)> {
        let mut exits = Vec::from_iter(&self.exits);
        exits.sort_by_key(|(_, times)| Reverse(**times));
        let mut remarks =
            Vec::from_iter(self.reason.as_ref().map(|reason| ("why", self.located(&with_code(reason, &self.code)))));
        // A reason may have told it already.
        if let Some([one, other]) = self.conflict.as_ref().filter(|_| self.is_in_kernel()) {
            remarks.push(("lanes held back", format!("{one} and {other} may touch the same place")));
        }
        if let Some(hindrance) = self.hindrance.as_ref().filter(|_| self.is_in_kernel()) {
            remarks.push(("held back", with_code(hindrance, &self.hindrance_code)));
        }
        remarks.extend(
            exits
                .iter()
                .take(MAX_EXITS)
                .map(|(at, times)| ("exit", self.located(&format!("{at} ({})", count(**times, "time"))))),
        );
        let more = exits.len().checked_sub(MAX_EXITS).filter(|more| *more > 0);
        remarks.extend(more.map(|more| ("exit", format!("{} more", count(more as u64, "place")))));
        remarks.extend(self.advice.clone().map(|advice| ("what to change", advice)));
        let race = |place| format!("several elements write to {place} with no synchronization, with or without Sunda");
        remarks.extend(self.races.iter().map(|place| ("likely data race", race(place))));
        remarks
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut lines = [vec![self.title()], self.overview()].concat();
        for pipeline in self.by_time() {
            let time = pipeline.seconds.map(|time| format!("  {}", seconds(time))).unwrap_or_default();
            lines.extend([String::new(), format!("{}{time}  {}", pipeline.source, pipeline.verdict())]);
            lines.extend(pipeline.location().map(|location| format!("    {location}")));
            lines.push(format!("    {}", pipeline.counts()));
            lines.extend(pipeline.remarks().into_iter().map(|(label, words)| format!("    {label}: {words}")));
        }
        lines.iter().try_for_each(|line| writeln!(f, "{}", printable(line)))
    }
}

#[cfg(test)]
mod tests {
    use super::count;

    #[test]
    fn thousands_are_set_off() {
        let counts = [1, 999, 1000, 123_456, 1_234_567_890].map(|number| count(number, "bit"));
        assert_eq!(counts, ["1 bit", "999 bits", "1,000 bits", "123,456 bits", "1,234,567,890 bits"]);
    }
}
