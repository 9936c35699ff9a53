//! Reads one option's value. Letter case and spaces at its ends mean nothing, but in the name of a file.

use super::OptionsError;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::str::FromStr;
use strum::VariantNames;

/// Words that are less alike are not taken for each other's misspellings.
const LEAST_LIKENESS: f64 = 0.7;

pub(super) struct Setting<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
}

/// A question that ends with a space, or nothing.
pub(super) fn suggestion(word: &str, choices: &[&str]) -> String {
    let likeness = choices.iter().map(|choice| (strsim::jaro(word, choice), choice));
    let best = likeness.filter(|one| one.0 > LEAST_LIKENESS).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, choice)| format!("did you mean {choice}? ")).unwrap_or_default()
}

impl Setting<'_> {
    pub fn word(&self) -> String {
        String::from_utf8_lossy(self.bytes).trim().to_lowercase()
    }

    fn error_among(&self, takes: &str, choices: &[&str]) -> OptionsError {
        let (value, hint) = (String::from_utf8_lossy(self.bytes).into(), suggestion(&self.word(), choices));
        OptionsError::Value { name: self.name.into(), value, hint, takes: takes.into() }
    }

    pub fn error(&self, takes: &str) -> OptionsError {
        self.error_among(takes, &[])
    }

    pub fn read<T: FromStr>(&self, takes: &str) -> Result<T, OptionsError> {
        self.word().parse().map_err(|_| self.error(takes))
    }

    pub fn one_of<T: FromStr + VariantNames>(&self) -> Result<T, OptionsError> {
        self.among(T::VARIANTS)
    }

    pub fn among<T: FromStr>(&self, choices: &[&str]) -> Result<T, OptionsError> {
        self.word().parse().map_err(|_| self.error_among(&choices.join(", "), choices))
    }

    pub fn percent(&self) -> Result<u32, OptionsError> {
        let number = self.word().trim_end_matches('%').trim_end().parse().ok();
        number.filter(|number| (1..=100).contains(number)).ok_or_else(|| self.error("a whole percentage from 1 to 100"))
    }

    pub fn flag(&self) -> Result<bool, OptionsError> {
        self.word().is_empty().then_some(true).ok_or_else(|| self.error("no value"))
    }

    pub fn path(&self, takes: &str) -> Result<PathBuf, OptionsError> {
        (!self.bytes.is_empty()).then(|| OsStr::from_bytes(self.bytes).into()).ok_or_else(|| self.error(takes))
    }

    /// Names of packages and classes, between colons or commas. `a.b.*` is `a.b`.
    pub fn scopes(&self) -> Result<Vec<String>, OptionsError> {
        let is_part = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "_$".contains(c));
        let scope = |name: &str| {
            let name = name.trim().trim_end_matches(['*', '.']);
            // A file stands for its class.
            let is_class =
                |name: &&str| name.rsplit('.').next().is_some_and(|last| last.starts_with(char::is_uppercase));
            let name = name.strip_suffix(".java").or(name.strip_suffix(".class")).filter(is_class).unwrap_or(name);
            let error = || self.error("packages or classes, such as com.acme:org.other.Solver");
            name.split('.').all(is_part).then(|| name.into()).ok_or_else(error)
        };
        String::from_utf8_lossy(self.bytes).split([':', ',']).map(scope).collect()
    }
}
