//! What `sunda off` and `sunda on` tell a running JVM.
//!
//! The agent has a file in memory, which it keeps mapped. Another process reaches that by way of `/proc`, as Linux lets only the JVM's own
//! user do. The file begins with a word that grows after each change, and then has the [`Switch`] as lines of text, up to a zero.

use crate::setting::Setting;
use crate::{OptionsError, Scopes};
use std::fmt;

pub const FILE_NAME: &str = "sunda-switch";
pub const FILE_BYTES: usize = 16 << 10;
/// Where the text starts.
pub const TEXT: usize = size_of::<u64>();

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Switch {
    /// For all but the code that is `on`.
    pub is_off: bool,
    pub off: Scopes,
    pub on: Scopes,
}

impl Switch {
    /// From the file's bytes behind its first word.
    pub fn read(bytes: &[u8]) -> Switch {
        let text = String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default());
        let marked = |mark| Scopes(text.lines().filter_map(|line| line.strip_prefix(mark)).map(String::from).collect());
        Switch { is_off: text.lines().any(|line| line == "off"), off: marked('-'), on: marked('+') }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let marked = [('-', &self.off), ('+', &self.on)]
            .map(|(mark, list)| list.0.iter().map(move |name| format!("{mark}{name}\n")));
        let all = self.is_off.then(|| "off\n".to_owned());
        all.into_iter().chain(marked.into_iter().flatten()).chain(["\0".into()]).collect::<String>().into_bytes()
    }

    /// For these packages and classes, as the option `exclude` takes them, or else for all.
    pub fn turn(&mut self, is_on: bool, classes: &[String]) -> Result<(), OptionsError> {
        if classes.is_empty() {
            *self = Switch { is_off: !is_on, ..Switch::default() };
        }
        for name in classes {
            for scope in (Setting { name: "class", bytes: name.as_bytes() }).scopes()? {
                let named = Scopes(vec![scope.clone()]);
                self.off.0.retain(|other| named.holding(other).is_none());
                self.on.0.retain(|other| named.holding(other).is_none());
                match is_on {
                    false => self.off.0.push(scope),
                    true if self.is_off => self.on.0.push(scope),
                    true => {}
                }
            }
        }
        Ok(())
    }

    pub fn stops_all(&self) -> bool {
        self.is_off && self.on.0.is_empty()
    }

    /// Whether it stops a kernel that holds code of these classes, whose names have dots.
    pub fn stops(&self, classes: &[String]) -> bool {
        let holds = |scopes: &Scopes| classes.iter().any(|class| scopes.holding(class).is_some());
        holds(&self.off) || (self.is_off && !holds(&self.on))
    }
}

impl fmt::Display for Switch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [off, on] = [&self.off, &self.on].map(|scopes| scopes.0.join(", "));
        match (self.is_off, off.is_empty(), on.is_empty()) {
            (true, _, true) => write!(f, "off"),
            (true, true, false) => write!(f, "off, but on for {on}"),
            (true, false, false) => write!(f, "off, but on for {on} unless a kernel holds code of {off}"),
            (false, true, _) => write!(f, "on"),
            (false, false, _) => write!(f, "on, but off for {off}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_turn_changes_what_it_names_and_survives_the_file() {
        let mut switch = Switch::default();
        let turns: [(bool, &[&str], &str, [bool; 2]); 6] = [
            (false, &["com.acme.Solver"], "on, but off for com.acme.Solver", [true, false]),
            (false, &[" org.* "], "on, but off for com.acme.Solver, org", [true, true]),
            (true, &["COM"], "on, but off for org", [false, true]),
            (false, &[], "off", [true, true]),
            (true, &["com.acme"], "off, but on for com.acme", [false, true]),
            (true, &[], "on", [false, false]),
        ];
        for (is_on, classes, words, stopped) in turns {
            switch.turn(is_on, &Vec::from_iter(classes.iter().map(|&name| name.into()))).unwrap();
            switch = Switch::read(&[switch.to_bytes(), b"-stale".into()].concat());
            let stops = ["com.acme.Solver$Row", "org.Other"]
                .map(|class| switch.stops(&[class.into(), "java.lang.Math".into()]));
            assert_eq!((&*switch.to_string(), stops), (words, stopped));
        }
        assert!(switch.turn(false, &["a b".into()]).is_err());
    }
}
