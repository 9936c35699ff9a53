//! The text of a translation in an expected file.

use std::collections::BTreeSet;
use sunda_classfiles::ClassFiles;
use sunda_front::{Argument, Site, Translation, Vm};
use sunda_ir::{Cfg, Function, MethodId, Op, Place, Value};

/// The stage's class and the clauses that change its translation.
pub fn heading(case: &str) -> String {
    let mut clauses = case.split(';').map(str::trim);
    let class = clauses.next().and_then(|stage| stage.split('{').next());
    let is_shown = |clause: &&str| !["emits", "brief", "static"].iter().any(|word| clause.starts_with(word));
    format!("==== {}\n", Vec::from_iter(class.into_iter().chain(clauses.filter(is_shown))).join("; "))
}

fn place(vm: &ClassFiles, method: MethodId, bci: u32) -> String {
    let name = vm.method_name(method);
    // The JDK's lines change from one update to the next.
    match vm.line(method, bci).filter(|_| !name.starts_with("java.")) {
        Some(line) => format!("{name}:{line}"),
        None => name,
    }
}

pub fn site(vm: &ClassFiles, site: &Site) -> String {
    let code: &str = (&site.what).into();
    let through = site.through.as_ref().map_or(String::new(), |method| format!(" calls {method}, which"));
    format!("[{code}] {}{through} {}", place(vm, site.shown.0, site.shown.1), site.what)
}

pub fn translation(vm: &mut ClassFiles, translation: &Translation, is_brief: bool) -> String {
    let func = &translation.func;
    let insts: Vec<Value> = func.insts_in(&Cfg::new(func).order).collect();
    let mut lines = Vec::new();
    if is_brief {
        lines.extend(insts.iter().filter_map(|&inst| noteworthy(vm, func, inst)));
        lines.dedup();
    } else {
        lines.extend(func.to_string().lines().map(String::from));
        let arguments: Vec<String> = translation.arguments.iter().map(|&one| argument(vm, one)).collect();
        lines.push(format!("arguments: {}", arguments.join(", ")));
    }
    let sites: BTreeSet<u32> = insts.iter().filter_map(|&inst| Some(func[inst].op.guard()?.site)).collect();
    for number in sites {
        let label = if is_brief { "guard".into() } else { format!("site {number}:") };
        let line = format!("{label} {}", site(vm, &translation.sites[number as usize]));
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    if !translation.continuations.is_empty() {
        lines.push(format!("continuations: {}", translation.continuations.len()));
    }
    if translation.may_wait {
        lines.push("an element may wait".into());
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

fn argument(vm: &mut ClassFiles, argument: Argument) -> String {
    match argument {
        Argument::Mirror(class) => format!("Mirror({})", vm.class(class).name),
        Argument::ClassWord(class) => format!("ClassWord({})", vm.class(class).name),
        _ => format!("{argument:?}"),
    }
}

/// An instruction with its origin, unless it is one that every function is full of.
fn noteworthy(vm: &ClassFiles, func: &Function, inst: Value) -> Option<String> {
    let op = match func[inst].op {
        Op::Guard(_) | Op::Refine | Op::Anchor | Op::Length | Op::ClassOf | Op::Emit => return None,
        Op::Load(Place::Field { .. }) => return None,
        Op::Store(Place::Field { ty, .. }) => format!("store field {ty}"),
        Op::Init(Place::Field { ty, .. }) => format!("init field {ty}"),
        Op::Load(Place::Watched { .. }) => "load watched".into(),
        op @ Op::Math(_) => op.to_string(),
        op if op.is_arithmetic() => return None,
        op => op.to_string(),
    };
    Some(match func[inst].origin {
        Some(origin) => format!("{op} from {}", place(vm, origin.method, origin.bci)),
        None => op,
    })
}
