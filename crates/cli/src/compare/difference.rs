//! How a run with Sunda differs from one without. Further plain runs show what varies by itself, such as times.

use super::trial::Trial;
use std::fmt;
use std::process::ExitStatus;
use sunda_dump::printable;
use sunda_report::count;

const STREAMS: [&str; 2] = ["standard output", "standard error"];
/// Of a line that is shown.
const MAX_CHARACTERS: usize = 200;

#[derive(Debug, PartialEq, Eq)]
pub enum Difference {
    None,
    /// Only in so many lines, in which the plain runs differ too.
    Varying(usize),
    /// The plain runs differ in their number of lines, so that lines cannot be matched.
    Unsteady,
    Status([ExitStatus; 2]),
    Line {
        stream: usize,
        number: usize,
        texts: [String; 2],
    },
}

impl Difference {
    pub fn between(plain: &Trial, ours: &Trial, others: &[Trial]) -> Difference {
        if plain.status != ours.status && others.iter().all(|other| other.status != ours.status) {
            return Difference::Status([plain.status, ours.status]);
        }
        let (mut varying, mut is_unsteady) = (0, plain.status != ours.status);
        for stream in 0..STREAMS.len() {
            let [plain, ours] = [plain, ours].map(|trial| &trial.streams[stream]);
            let others = || others.iter().map(|trial| &trial.streams[stream]);
            let differing =
                Vec::from_iter((0..plain.len().max(ours.len())).filter(|&at| plain.get(at) != ours.get(at)));
            let is_shuffled = || others().any(|other| other != plain) && sorted(plain) == sorted(ours);
            match differing.iter().find(|&&at| others().all(|other| other.get(at) == plain.get(at))) {
                Some(_) if others().any(|other| other.len() != plain.len()) => is_unsteady = true,
                Some(&at) if !is_shuffled() => {
                    return Difference::Line {
                        stream,
                        number: at + 1,
                        texts: [plain, ours].map(|all| shown(all.get(at))),
                    };
                }
                _ => varying += differing.len(),
            }
        }
        match varying {
            _ if is_unsteady => Difference::Unsteady,
            0 => Difference::None,
            lines => Difference::Varying(lines),
        }
    }

    pub fn is_sundas(&self) -> bool {
        matches!(self, Difference::Status(_) | Difference::Line { .. })
    }
}

fn sorted(lines: &[Vec<u8>]) -> Vec<&Vec<u8>> {
    let mut lines = Vec::from_iter(lines);
    lines.sort();
    lines
}

fn shown(line: Option<&Vec<u8>>) -> String {
    let text =
        |line| String::from_utf8_lossy(line).trim_end_matches('\n').chars().take(MAX_CHARACTERS).collect::<String>();
    line.map_or("(no such line)".into(), |line| printable(&text(line)))
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Difference::None => return write!(f, "The output is the same."),
            Difference::Varying(lines) => {
                let lines = count(*lines as u64, "line");
                return write!(
                    f,
                    "The output is the same, but for {lines} in which two runs without Sunda differ too."
                );
            }
            Difference::Unsteady => {
                return write!(f, "The outputs cannot be compared: two runs without Sunda differ in length or status.");
            }
            Difference::Status([plain, ours]) => {
                write!(f, "The status DIFFERS: {plain} without Sunda, and {ours} with it.")?
            }
            Difference::Line { stream, number, texts: [plain, ours] } => {
                writeln!(f, "The output DIFFERS, first in line {number} of {}:", STREAMS[*stream])?;
                write!(f, "    without Sunda: {plain}\n    with Sunda:    {ours}")?;
            }
        }
        write!(
            f,
            "\nIf that is no time and comes from no data race, it is a bug in Sunda. --exclude finds the pipeline."
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::process::ExitStatusExt;

    /// Each letter is a line, and a mark at the end is a failure. The second run is the one with Sunda.
    fn judge<const RUNS: usize>(runs: [&str; RUNS]) -> Difference {
        let trials = runs.map(|text| Trial {
            status: ExitStatus::from_raw(i32::from(text.ends_with('!')) << 8),
            streams: [text.trim_end_matches('!').bytes().map(|letter| vec![letter]).collect(), Vec::new()],
            time: Default::default(),
        });
        Difference::between(&trials[0], &trials[1], &trials[2..])
    }

    #[test]
    fn only_what_is_steady_without_sunda_counts() {
        assert_eq!(judge(["abc", "abc", "abc"]), Difference::None);
        assert_eq!(judge(["a1c", "a2c", "a3c"]), Difference::Varying(1));
        assert_eq!(judge(["abc", "cba", "acb"]), Difference::Varying(2));
        assert_eq!(judge(["abc", "xbc", "abcd"]), Difference::Unsteady);
        assert_eq!(judge(["abc", "xyc", "abc", "xbc", "ayc"]), Difference::Varying(2));
        let texts = ["c", "d"].map(String::from);
        assert_eq!(judge(["a1c", "a2d", "a3c"]), Difference::Line { stream: 0, number: 3, texts });
        for wrong in ["ab", "abcd", "cba", "abc!"] {
            assert!(judge(["abc", wrong, "abc"]).is_sundas(), "{wrong}");
        }
    }
}
