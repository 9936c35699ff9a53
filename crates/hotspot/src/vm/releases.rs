//! The releases that Sunda is tested on. A probe sees where things lie, and not which rules threads must keep among
//! each other. So on any other release Sunda runs only if the user asks, and leaves those rules to the JVM where it
//! can.

use sunda_reason::Reason;

const KNOWN: [u32; 5] = [17, 21, 25, 26, 27];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Release {
    Known,
    Unknown,
}

impl Release {
    /// Sunda's own classes need JDK 17.
    pub fn accept(version: &str, any_jdk: bool) -> Result<Release, Reason> {
        let [earlier @ .., last] = KNOWN.map(|number| number.to_string());
        let earlier = earlier.join(", ");
        match version.parse() {
            Ok(number) if KNOWN.contains(&number) => Ok(Release::Known),
            Ok(18..) if any_jdk => Ok(Release::Unknown),
            Ok(18..) => Err(Reason::UnknownJdk { version: version.into(), known: format!("{earlier} and {last}") }),
            _ => Err(Reason::OldJdk { version: version.into(), known: format!("{earlier} or {last}") }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Release::{self, Known, Unknown};

    #[test]
    fn an_unknown_jdk_needs_the_users_word() {
        let cases = [("21", false), ("27", true), ("28", false), ("28", true), ("11", true), ("1.8", true)];
        let accepted = cases.map(|(version, any)| Release::accept(version, any).ok());
        assert_eq!(accepted, [Some(Known), Some(Known), None, Some(Unknown), None, None]);
        assert!(Release::accept("28", false).unwrap_err().to_string().contains("any-jdk"));
    }
}
