//! Which loops get hooks: those that compute or start parallel streams, as far as their method can bear the added code.
//!
//! HotSpot decides by a method's bytes whether to inline it, and whether to compile it at all. A hook takes about 100.

use super::plan::{self, Plan};
use super::scan::{PARALLEL, is_floating, is_numeric};
use super::{Selection, splice};
use crate::stack_map::{self, Frames};
use crate::{Body, ClassFile, Code, Declaration, Error, Instruction, MemberRef};
use std::ops::Range;

/// HotSpot's `MaxInlineSize`, `FreqInlineSize` and `HugeMethodLimit`: the most bytes of a method that it inlines
/// anywhere, that it inlines where it is called often, and that it compiles.
const ALWAYS_INLINED: usize = 35;
const INLINED_IF_HOT: usize = 325;
const COMPILED: usize = 8000;
/// In bytes.
const LONG_BODY: usize = 80;
/// The furthest that a jump can go.
const MAX_JUMP: usize = i16::MAX as usize;

pub(super) struct Chosen<'a> {
    pub body: &'a Body,
    pub code: Code,
    /// Old class files have none.
    pub frames: Option<Frames>,
    /// Outer ones come first.
    pub loops: Vec<Plan>,
}

struct Method<'a> {
    declaration: &'a Declaration,
    body: &'a Body,
    code: Code,
}

struct Survey<'a> {
    class: &'a ClassFile,
    /// Those that Sunda can read.
    methods: Vec<Method<'a>>,
    has_floats: bool,
}

pub(super) fn methods<'a>(class: &'a ClassFile, selection: Selection) -> Result<Vec<Chosen<'a>>, Error> {
    let is_selected = |declaration: &&Declaration| match selection {
        // Until the initializer ends, no kernel may touch the class's static fields.
        Selection::Numeric => &*declaration.name != "<clinit>",
        Selection::InMethods(name) => &*declaration.name == name,
    };
    let decode = |declaration: &'a Declaration| {
        let body = declaration.body.as_ref()?;
        let code = Code::decode(&body.bytecode, body.max_locals, body.handlers.clone()).ok()?;
        Some(Method { declaration, body, code })
    };
    let methods = Vec::from_iter(class.methods.iter().filter(is_selected).filter_map(decode));
    let has_floats = methods.iter().any(|method| method.has(&method.whole(), is_floating));
    let survey = Survey { class, methods, has_floats };
    let wanted = |method: &Method| match selection {
        Selection::Numeric => survey.wanted_loops(method),
        Selection::InMethods(_) => method.code.loops().into_iter().map(|range| (range, true)).collect(),
    };
    let wanted = Vec::from_iter(survey.methods.iter().map(wanted));

    let mut all = Vec::new();
    for (Method { declaration, body, code }, ranges) in survey.methods.into_iter().zip(wanted) {
        if ranges.is_empty() {
            continue;
        }
        let is_table = |(name, _): &(u16, &[u8])| class.pool.utf8(*name) == Ok("StackMapTable");
        let table = body.attributes()?.into_iter().find(is_table);
        let frames = table.map(|(_, table)| stack_map::read(table, class, declaration)).transpose()?;
        let method = plan::Method { class, declaration, code: &code, frames: frames.as_ref() };
        let loops = ranges.into_iter().filter_map(|(range, is_numeric)| method.plan(range, is_numeric)).collect();
        let mut chosen = Chosen { body, code, frames, loops };
        chosen.keep_what_fits();
        all.extend((!chosen.loops.is_empty()).then_some(chosen));
    }
    Ok(all)
}

impl Method<'_> {
    fn whole(&self) -> Range<u32> {
        0..self.body.bytecode.len() as u32
    }

    fn has(&self, range: &Range<u32>, is_wanted: fn(u8) -> bool) -> bool {
        self.code.within(range).iter().any(|(bci, _)| is_wanted(self.body.bytecode[*bci as usize]))
    }
}

impl Survey<'_> {
    /// Says of each whether it is numeric.
    fn wanted_loops(&self, method: &Method) -> Vec<(Range<u32>, bool)> {
        // A tiny method's own loop is one that HotSpot does as well. With a call in it, inlining it gains nothing.
        let is_tiny = method.body.bytecode.len() <= ALWAYS_INLINED;
        let judge = |range: Range<u32>| {
            let is_numeric = (!is_tiny && method.has(&range, is_numeric))
                || self.calls(method, &range, CALL_DEPTH, &|callee| self.computes(callee));
            let is_wanted = is_numeric || self.calls(method, &range, CALL_DEPTH + 1, &starts_stream);
            is_wanted.then_some((range, is_numeric))
        };
        method.code.loops().into_iter().filter_map(judge).collect()
    }

    /// Another class's method may not be loaded yet, so it is judged by its descriptor and by this class.
    fn computes(&self, callee: &Callee) -> bool {
        match callee.own {
            Some(own) => own.has(&own.whole(), is_numeric),
            None => {
                has_floating_parameter(callee.descriptor) || (self.has_floats && !callee.holder.starts_with("java/"))
            }
        }
    }

    /// Whether it calls such a method, also by way of so many of this class's.
    fn calls(&self, method: &Method, range: &Range<u32>, depth: u32, is_wanted: &dyn Fn(&Callee) -> bool) -> bool {
        let pool = &self.class.pool;
        method.code.within(range).iter().any(|(_, instruction)| {
            let Instruction::Invoke(_, index) = *instruction else { return false };
            let Ok(MemberRef { class, name, descriptor }) = pool.member(index) else { return false };
            let holder = pool.class_name(class).unwrap_or_default();
            let is_callee =
                |other: &&Method| (&*other.declaration.name, &*other.declaration.descriptor) == (name, descriptor);
            let own = self.methods.iter().find(is_callee).filter(|_| pool.class_name(self.class.this) == Ok(holder));
            is_wanted(&Callee { holder, name, descriptor, own })
                || own.is_some_and(|own| depth > 0 && self.calls(own, &own.whole(), depth - 1, is_wanted))
        })
    }
}

struct Callee<'a> {
    holder: &'a str,
    name: &'a str,
    descriptor: &'a str,
    /// If the class that calls it declares it.
    own: Option<&'a Method<'a>>,
}

fn starts_stream(callee: &Callee) -> bool {
    callee.holder.starts_with("java/util/") && PARALLEL.contains(&callee.name)
}

/// How far calls within the class are followed.
const CALL_DEPTH: u32 = 2;

fn has_floating_parameter(descriptor: &str) -> bool {
    let parameters = crate::descriptor::parameters(descriptor).unwrap_or_default();
    parameters.iter().any(|parameter| matches!(parameter.trim_start_matches('['), "D" | "F"))
}

impl Chosen<'_> {
    /// A method stays within the limits that it is within. Only a nest or a long body is worth more than its method's
    /// inlining: the call is then a small part of the work.
    fn keep_what_fits(&mut self) {
        let size = self.body.bytecode.len();
        let all_loops = self.code.loops();
        let depth = |plan: &Plan| all_loops.iter().filter(|outer| outer.contains(&plan.range.start)).count();
        let is_nest = |plan: &Plan| all_loops.iter().filter(|inner| plan.range.contains(&inner.start)).count() > 1;
        let calls =
            |plan: &Plan| self.code.within(&plan.range).iter().any(|it| matches!(it.1, Instruction::Invoke(..)));
        // An outer loop may print, say, so that only one inside it can be taken.
        let is_weighty =
            |plan: &&Plan| is_nest(plan) || if depth(plan) == 1 { plan.range.len() >= LONG_BODY } else { calls(plan) };
        let needed = size
            + self
                .loops
                .iter()
                .filter(|plan| plan.is_numeric)
                .filter(is_weighty)
                .map(splice::most_bytes)
                .sum::<usize>();
        let mut room = match size {
            _ if needed <= INLINED_IF_HOT => INLINED_IF_HOT - size,
            ..=COMPILED => COMPILED - size,
            _ => MAX_JUMP.saturating_sub(size),
        };
        self.loops.sort_by_key(|plan| (!plan.is_numeric, !is_nest(plan), depth(plan)));
        self.loops.retain(|plan| room.checked_sub(splice::most_bytes(plan)).inspect(|left| room = *left).is_some());
        self.loops.sort_by_key(|plan| plan.range.start);
    }
}
