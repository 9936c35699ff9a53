//! Makes a failing case small: fewer pipelines, fewer options, fewer statements, and simpler expressions.

use super::Case;
use std::ops::Range;

impl Case {
    /// A smaller case of which `fails` still holds.
    pub fn shrink(mut self, mut fails: impl FnMut(&Case) -> bool) -> Case {
        while self.pipelines.len() > 1 {
            let (front, back) = self.pipelines.split_at(self.pipelines.len() / 2);
            let halves = [front, back].map(|half| Case { pipelines: half.to_vec(), ..self.clone() });
            let Some(half) = halves.into_iter().find(&mut fails) else { break };
            self = half;
        }
        for (name, words) in [("--force-deopt", 2), ("--lanes", 2), ("--isa", 2), ("--turn", 1), ("--refill", 1)] {
            let mut simpler = self.clone();
            let position = simpler.sunda.iter().position(|word| word == name);
            if position.inspect(|&at| _ = simpler.sunda.drain(at..at + words)).is_some() && fails(&simpler) {
                self = simpler;
            }
        }
        for index in 0..self.pipelines.len() {
            for (find, instead) in [(statements as fn(&str) -> _, ""), (groups, "1")] {
                let mut next = 0;
                while let Some(span) = find(&self.pipelines[index].1).get(next).cloned() {
                    let mut smaller = self.clone();
                    let is_shorter = span.len() > instead.len();
                    smaller.pipelines[index].1.replace_range(span, instead);
                    if is_shorter && fails(&smaller) { self = smaller } else { next += 1 }
                }
            }
        }
        self
    }
}

/// What lies inside each pair of parentheses, outer ones first.
fn groups(text: &str) -> Vec<Range<usize>> {
    let (mut open, mut spans) = (Vec::new(), Vec::new());
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' => open.push(at + 1),
            b')' => spans.extend(open.pop().map(|start| start..at)),
            _ => {}
        }
    }
    // A name in front makes it a call or the head of a statement, and a type inside makes it a cast.
    let is_operand = |span: &Range<usize>| {
        !text[..span.start - 1].trim_end().ends_with(char::is_alphanumeric) && text[span.clone()].contains(' ')
    };
    spans.retain(is_operand);
    spans.sort_unstable_by_key(|span| span.start);
    spans
}

/// Each statement in each pair of braces, outer ones first.
fn statements(text: &str) -> Vec<Range<usize>> {
    // For each open brace: where its current statement starts, and the parentheses that are open in that.
    let (mut open, mut spans) = (Vec::<(usize, u32)>::new(), Vec::new());
    for (at, byte) in text.bytes().enumerate() {
        if byte == b'{' {
            open.push((at + 1, 0));
        } else if byte == b'}' {
            open.pop();
        }
        let goes_on = ["else", "catch", "while", ",", ";"]
            .iter()
            .any(|word| byte == b'}' && text[at + 1..].trim_start().starts_with(word));
        match (byte, open.last_mut()) {
            (b'(', Some((_, depth))) => *depth += 1,
            (b')', Some((_, depth))) => *depth -= 1,
            (b';' | b'}', Some((start, 0))) if !goes_on => spans.push(std::mem::replace(start, at + 1)..at + 1),
            _ => {}
        }
    }
    spans.sort_unstable_by_key(|span| span.start);
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_failure_needs_is_left() {
        let text = "void f() { a = 1; for (int j = 0; j < 9; j++) { if (a > 2) { b = (c + (d * 2)) / (e - 1); } else { g(); } h(); } }";
        let mut case = Case::new(1);
        case.pipelines[13].1 = text.into();
        let small =
            case.shrink(|case| case.source().contains("/ (e - 1)") && case.sunda.contains(&"--force-deopt".into()));
        assert_eq!(
            small.pipelines,
            [(13, "void f() { for (int j = 0; j < 9; j++) { if (a > 2) { b = (1) / (e - 1); } else { } } }".into())]
        );
        assert_eq!(small.sunda.join(" "), "--eager --any-jdk --cache off --device cpu --no-loops --force-deopt 1");
    }
}
