//! One case of a file test: a comment that starts with `translate`, and the comments that directly follow it.
//!
//! ```text
//! // translate Sum{data: int[3, 1, 4]}; emits 3 4 8 bounds
//! ```
//!
//! First comes a subclass of `Stage`, as [`ClassFiles::describe`] reads it. Its `apply` gets the ints from 0 on.
//! Clauses follow, each behind a semicolon.
//!
//! | Clause | Meaning |
//! |---|---|
//! | `emits RESULT...` | Run an element for each result: its value, or the cause of the guard at which it gives up |
//! | `brief` | Show only the accesses and the like, in place of the whole function |
//! | `gpu heap`, `gpu own` | The device is a GPU, which works in the heap or in its own memory |
//! | `guess` | Numbers may be guessed |
//! | `search` | The stream is a search |
//! | `static FIELD = VALUE` | What a static field holds |
//! | `unloaded CLASS`, `uninitialized CLASS` | The program has not got that far |
//! | `seen CLASS` | Elements have brought this class to each bytecode of `apply` |
//! | `counts TAKEN/NOT...` | The VM's profile, for each branch of `apply` in turn |
//! | `has run` | Elements have given up at each path of `apply` that was left out |
//! | `bytecodes N` | No more may be parsed |
//! | `operator` | Only ask which operation the stage's `applyAsInt` is |
//! | `resume LOCAL...` | Go on at the header of the last loop in `apply`, with these ints behind `this`; `_` is dead |

use crate::show;
use sunda_classfiles::{ClassFiles, Progress};
use sunda_front::{Entry, FieldValue, NoEffects, Profile, Refusal, Request, Resumed, ResumedScope, Sample, Source, Vm};
use sunda_ir::interpret::Outcome;
use sunda_ir::{ClassId, JavaType, Kind, MethodId, Output};
use sunda_kernel::{Capabilities, Memory};

const START: &str = "translate ";

pub struct Case {
    outer: String,
    text: String,
}

/// What the clauses ask for.
struct Setup<'a> {
    request: Request,
    /// One for each slot of an element that is resumed.
    resumed: Vec<FieldValue>,
    emits: Option<&'a str>,
    is_brief: bool,
    /// The receiver and the method.
    operator: Option<(Sample, MethodId)>,
}

impl Case {
    pub fn all_in(outer: &str, source: &str) -> Vec<Case> {
        let mut cases: Vec<Case> = Vec::new();
        let mut is_in_case = false;
        for comment in source.lines().map(|line| line.trim().strip_prefix("//").map(str::trim)) {
            match (comment, cases.last_mut()) {
                (None, _) => is_in_case = false,
                (Some(text), _) if text.starts_with(START) => {
                    cases.push(Case { outer: outer.into(), text: text[START.len()..].into() });
                    is_in_case = true;
                }
                (Some(text), Some(case)) if is_in_case => case.text += &format!(" {text}"),
                _ => {}
            }
        }
        cases
    }

    /// Gives its part of the expected file.
    pub fn run(&self, mut vm: ClassFiles) -> String {
        let Setup { request, resumed, emits, is_brief, operator } = self.set_up(&mut vm);
        let heading = show::heading(&self.text);
        if let Some((receiver, method)) = operator {
            return format!("{heading}{:?}\n", sunda_front::operator(&mut vm, receiver, method, Kind::I32));
        }
        let translation = match sunda_front::translate(&mut vm, &request) {
            Ok(translation) => translation,
            Err(Refusal::TooMuchWork) => return format!("{heading}refused: too much work\n"),
            Err(Refusal::AlwaysExits(site)) => {
                assert!(emits.is_none(), "{} is refused: {}", self.text, site.what);
                return format!("{heading}refused: {}\n", show::site(&vm, &site));
            }
        };
        if let Err(error) = sunda_ir::verify(&translation.func) {
            panic!("{}: {error}\n{}", self.text, translation.func);
        }
        if let Some(emits) = emits {
            let expected: Vec<&str> = emits.split_whitespace().collect();
            let outcome = vm.run(&request.entry, &translation, expected.len(), &resumed);
            assert_eq!(results(outcome), expected, "{}", self.text);
        }
        heading + &show::translation(&mut vm, &translation, is_brief)
    }

    fn set_up(&self, vm: &mut ClassFiles) -> Setup<'_> {
        let mut clauses = self.text.split(';').map(str::trim);
        let FieldValue::Object(sink) = vm.describe(&self.outer, clauses.next().unwrap(), JavaType::Object) else {
            panic!("the stage is null");
        };
        let class = vm.sample_class(sink);
        let accept = method(vm, class, "accept");
        let request = Request {
            entry: Entry::Elements { source: Source::Range(Kind::I32), sink, accept },
            last_sink: vm.load("java/util/stream/Stage$Last"),
            output: Output::Ordered(Kind::I64),
            emission: sunda_front::Emission::Once,
            capabilities: Capabilities::PROCESSOR,
            last_sink_runs_program: false,
            forbids_effects: None,
            may_guess: false,
            doubts_guards: false,
            max_bytecodes: usize::MAX,
        };
        let mut setup = Setup { request, resumed: Vec::new(), emits: None, is_brief: false, operator: None };
        let gpu = |memory| Capabilities { on_java_thread: false, memory };
        for clause in clauses {
            match clause.split_once(' ').unwrap_or((clause, "")) {
                ("emits", results) => setup.emits = Some(results),
                ("brief", "") => setup.is_brief = true,
                ("gpu", "heap") => setup.request.capabilities = gpu(Memory::Heap),
                ("gpu", "own") => setup.request.capabilities = gpu(Memory::Own),
                ("guess", "") => setup.request.may_guess = true,
                ("search", "") => setup.request.forbids_effects = Some(NoEffects::Search),
                ("static", assignment) => {
                    let (name, value) = assignment.split_once(" = ").expect("a field and its value");
                    vm.describe_static(&self.outer, name, value);
                }
                ("unloaded", name) => _ = vm.progress.insert(format!("{}${name}", self.outer), Progress::NotLoaded),
                ("uninitialized", name) => _ = vm.progress.insert(format!("{}${name}", self.outer), Progress::Loaded),
                ("seen", name) => {
                    let seen = vm.described_class(&self.outer, name);
                    let apply = method(vm, class, "apply");
                    for (bci, _) in &vm.method(apply).code.unwrap().instructions {
                        vm.seen.entry((apply, *bci)).or_default().classes.push(seen);
                    }
                }
                ("counts", counts) => profile(vm, class, counts),
                ("has", "run") => {
                    let apply = method(vm, class, "apply");
                    for (bci, _) in &vm.method(apply).code.unwrap().instructions {
                        vm.seen.entry((apply, *bci)).or_default().has_run = true;
                    }
                }
                ("bytecodes", most) => setup.request.max_bytecodes = most.parse().unwrap(),
                ("operator", "") => setup.operator = Some((sink, method(vm, class, "applyAsInt"))),
                ("resume", locals) => resume(vm, sink, locals, &mut setup),
                _ => panic!("`{clause}` is no clause"),
            }
        }
        setup
    }
}

fn method(vm: &mut ClassFiles, class: ClassId, name: &str) -> MethodId {
    vm.find_method(class, name, |_| true).unwrap()
}

fn profile(vm: &mut ClassFiles, class: ClassId, counts: &str) {
    let apply = method(vm, class, "apply");
    let code = vm.method(apply).code.unwrap();
    let branches =
        code.instructions.iter().filter(|(_, instruction)| matches!(instruction, sunda_bytecode::Instruction::If(..)));
    let counts = counts.split_whitespace().map(|pair| pair.split('/').map(|count| count.parse().unwrap()).collect());
    let branches = branches.map(|(bci, _)| *bci).zip(counts).collect();
    vm.profiles.insert(apply, Profile { branches }.into());
}

fn resume(vm: &mut ClassFiles, sink: Sample, ints: &str, setup: &mut Setup) {
    let class = vm.sample_class(sink);
    let [accept, apply] = ["accept", "apply"].map(|name| method(vm, class, name));
    let outer = vm.method(accept).code.unwrap();
    let is_call = |instruction| matches!(instruction, &sunda_bytecode::Instruction::Invoke(..));
    let (call, _) = outer.instructions.iter().find(|(_, instruction)| is_call(instruction)).unwrap();
    let dead = vec![Resumed::Dead; outer.max_locals.into()];
    setup.resumed = vec![FieldValue::Bits(0); dead.len()];

    let inner = vm.method(apply).code.unwrap();
    let back_edges = inner
        .instructions
        .iter()
        .flat_map(|(bci, instruction)| instruction.targets().into_iter().filter(move |target| target <= bci));
    let mut locals = vec![Resumed::Value(Kind::Ref, Some(sink))];
    setup.resumed.push(FieldValue::Object(sink));
    for word in ints.split_whitespace() {
        let number: Option<u64> = word.parse().ok();
        locals.push(number.map_or(Resumed::Dead, |_| Resumed::Value(Kind::I32, None)));
        setup.resumed.push(FieldValue::Bits(number.unwrap_or(0)));
    }
    setup.request.entry = Entry::Resume(vec![
        ResumedScope { method: accept, bci: *call, locals: dead, stack: Vec::new() },
        ResumedScope { method: apply, bci: back_edges.max().unwrap(), locals, stack: Vec::new() },
    ]);
}

/// One for each element.
fn results(outcome: Outcome) -> Vec<String> {
    let mut results: Vec<String> = outcome.emitted.iter().map(|&bits| (bits as i64).to_string()).collect();
    for gave_up in outcome.gave_up {
        results.insert(gave_up.element as usize, gave_up.guard.cause.to_string());
    }
    results
}
