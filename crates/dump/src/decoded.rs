//! A kernel's tables in words, with Java's names and lines.

use crate::{Names, printable};
use sunda_deopt::{DebugInfo, Deopt, Error, Location, OopMap, ScopeInfo, Source, ValueKind};
use sunda_ir::{Cause, MethodId, Pair, VirtualObject};
use sunda_kernel::Tables;

/// The name and the text of each section.
pub fn tables(tables: &Tables, names: &Names) -> Result<[(&'static str, String); 3], Error> {
    let oop_map = OopMap::from_words(tables.oop_map.clone())?;
    let info = DebugInfo::from_bytes(tables.debug_info.clone())?;
    let shape = oop_map.shape();
    let mut rows =
        vec![format!("A frame has {} s registers, {} d registers and {} stack slots.", shape.s, shape.d, shape.slots)];
    for pc in oop_map.offsets() {
        let references: Vec<String> = oop_map.references(pc)?.map(location).collect();
        let place = info.at(pc).map_or("a pause for the collector".into(), |deopt| reason(&deopt, tables, names));
        rows.push(format!("pc {pc}: [{}] at {place}", references.join(", ")));
    }
    let records: Vec<String> =
        info.offsets().map(|pc| Ok(record(pc, &info.at(pc)?, tables, names))).collect::<Result<_, _>>()?;
    let axis = if tables.across_elements { "across elements" } else { "along inner loops" };
    let refills = if tables.refills { ", refilled" } else { "" };
    let lanes = if tables.grid.is_some() {
        "a grid of work-items".into()
    } else {
        format!("{} lanes {axis}{refills}", tables.lanes)
    };
    Ok([("lanes", lanes), ("oop map", rows.join("\n")), ("debug information", records.join("\n"))])
}

fn reason(deopt: &Deopt, tables: &Tables, names: &Names) -> String {
    let cause = Cause::from_repr(deopt.cause as u8).unwrap_or(Cause::Forced);
    let words = if cause == Cause::Alias {
        let pairs = tables.checks.get(deopt.site as usize).into_iter().flatten();
        let pairs = Vec::from_iter(
            pairs.filter(|&&pair| pair != Pair::NO_ACCESSES).map(|&pair| names.pair(pair).join(" from ")),
        );
        (!pairs.is_empty()).then(|| format!("the check that keeps {}", pairs.join(", and ")))
    } else {
        names.sites.get(deopt.site as usize).cloned()
    };
    words.map_or(format!("a guard of the compiler's: {cause:?}"), |words| printable(&words))
}

fn record(pc: i32, deopt: &Deopt, tables: &Tables, names: &Names) -> String {
    let then = match (deopt.scopes.is_empty(), deopt.had_effect) {
        (true, _) => "Java starts the element or the range again",
        (_, false) => "the element has had no effect",
        (_, true) => "the interpreter finishes the element",
    };
    let mut lines = vec![format!("pc {pc}: {}; {then}", reason(deopt, tables, names))];
    for ScopeInfo { method, bci, locals, stack } in deopt.scopes.iter().rev() {
        let frame = match names.methods.get(*method as usize) {
            _ if *method == MethodId::STACKED.0 => "the calls that wait in scratch memory".into(),
            method => method.map_or("an unknown method".into(), |method| printable(&method.frame(*bci))),
        };
        lines.push(format!("    at {frame}, bytecode {bci}: locals [{}], stack [{}]", sources(locals), sources(stack)));
    }
    for (number, object) in deopt.objects.iter().enumerate() {
        let class = names.classes.get(object.class as usize).map_or("?".into(), |class| printable(class));
        let (header, fields) = object.fields.split_at(VirtualObject::HEADER.min(object.fields.len()));
        let unless = match header {
            [exists @ Source::Saved(..), instead, ..] => {
                format!(" if {}, or else {}", sources(&[*exists]), sources(&[*instead]))
            }
            [Source::Constant(_, 0), instead, ..] => format!(", but {} stands for it", sources(&[*instead])),
            _ => String::new(),
        };
        lines.push(format!("    object {number} is a new {class} [{}]{unless}", sources(fields)));
    }
    lines.join("\n")
}

fn sources(sources: &[Source]) -> String {
    let describe = |source: &Source| match *source {
        Source::Dead => "-".into(),
        Source::Object(number) => format!("object {number}"),
        Source::Constant(ValueKind::Reference, _) => "null".into(),
        Source::Constant(ValueKind::Int, bits) => format!("{}", bits as i32),
        Source::Constant(ValueKind::Long, bits) => format!("{}L", bits as i64),
        Source::Constant(ValueKind::Float, bits) => format!("{:?}f", f32::from_bits(bits as u32)),
        Source::Constant(ValueKind::Double, bits) => format!("{:?}", f64::from_bits(bits)),
        Source::Saved(kind, at) => format!("{} {}", format!("{kind:?}").to_lowercase(), location(at)),
    };
    sources.iter().map(describe).collect::<Vec<_>>().join(", ")
}

fn location(location: Location) -> String {
    match location {
        Location::S(number) => format!("$s{number}"),
        Location::D(number) => format!("$d{number}"),
        Location::Stack(number) => format!("slot {number}"),
    }
}
