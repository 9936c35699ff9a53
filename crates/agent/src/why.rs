//! Why code runs in Java, in words for the report, and what would help.

use std::sync::Arc;
use sunda_front::Site;
use sunda_hotspot::Symbols;
use sunda_ir::Cause;

/// By a phrase of the reason. The first that fits counts.
const ADVICE: [(&str, &str); 24] = [
    ("a fault in Sunda", "report this as a bug"),
    ("memory limit", "raise the limit, or fill the cache beforehand"),
    ("the compiler failed", "report this as a bug, unless the sunda program is missing beside the agent"),
    ("dynamic constant", "if a tool such as JaCoCo has put it there, leave that class out of its coverage"),
    ("Vector API", "nothing needs to change: this code runs in lanes already"),
    ("GPU", "use --device cpu, or keep that construct out of the stream"),
    ("input or output", "collect the results, and print or log them after the stream"),
    ("text", "compute numbers in the stream, and make the text after it"),
    ("strings", "compute numbers in the stream, and make the text after it"),
    ("java.lang.String", "compute numbers in the stream, and make the text after it"),
    ("synchronized", "give each element its own data, or use a reduction, an atomic addition or a LongAdder"),
    ("lock", "give each element its own data, or use a reduction, an atomic addition or a LongAdder"),
    ("atomic", "use a reduction, or only atomic additions and accumulateAndGet whose results are not used"),
    ("asks who called it", "move that call into a method of its own"),
    ("volatile", "read the field once, before the stream"),
    ("current thread", "make the object inside the element, or use ThreadLocalRandom"),
    ("mapped file", "copy the data to an array, a buffer from allocateDirect or a segment of a shared arena"),
    ("recurs", "make the recursion shallower, or pass it fewer new objects"),
    ("too many new objects", "link fewer new objects, or build the structure outside the stream"),
    ("too large", "split the body into several streams"),
    ("stream whose result depends", "make the inner stream sequential"),
    ("has the stage", "move that stage behind a toArray or a collect"),
    ("its source", "stream a range, an array, an ArrayList or a list from List.of"),
    ("forEachOrdered", "store the results by index in a forEach, or use toArray, and go through them afterwards"),
];

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Why {
    pub words: Arc<str>,
    advice: Option<&'static str>,
}

impl From<String> for Why {
    fn from(words: String) -> Why {
        Why { advice: advice_for(&words), words: words.into() }
    }
}

fn advice_for(words: &str) -> Option<&'static str> {
    ADVICE.iter().find(|(phrase, _)| words.contains(phrase)).map(|(_, advice)| *advice)
}

impl Why {
    /// What the user's options have asked for.
    pub fn asked(words: String) -> Why {
        Why { words: words.into(), advice: Some("change the option include or exclude") }
    }

    pub fn at(symbols: &Symbols, Site { shown: (method, bci), cause, through, what, .. }: &Site) -> Why {
        let what = &through.as_ref().map_or(what.to_string(), |method| format!("calls {method}, which {what}"));
        let advice = match cause {
            Cause::Class => Some("keep to eight classes or fewer there, or run one stream for each class"),
            Cause::Unlinked => Some("nothing needs to change: the kernel is compiled again once the class is there"),
            Cause::Guess => Some("nothing needs to change: the kernel is compiled again for any number"),
            Cause::Unusual => Some("use --device cpu, whose kernels adapt to that"),
            _ if what.contains("heap has no room") => {
                Some("give the JVM a larger heap, or make smaller objects in an element")
            }
            _ if cause.throws() => Some("test for that case with an if, so that nothing is thrown"),
            _ => advice_for(what.rsplit_once(", and ").map_or(what, |parts| parts.1)),
        };
        Why { words: format!("{} {what}", symbols.bodies[method.0 as usize].place(*bci)).into(), advice }
    }

    pub fn advice(&self) -> &'static str {
        self.advice.unwrap_or("move that out of the stream, or onto a path that few elements take")
    }
}
