//! Reads the text form. Names are any words; a value is defined before it is used, except in a state.

use crate::{
    Access, Block, ClassId, Evidence, FrameState, Function, Guard, Kind, MethodId, Op, Output, Place, Scope, Slot,
};
use crate::{AccessName, Bytecode, Pair, Stage, Stamp, State, Terminator, Value, VirtualObject};
use rustc_hash::FxHashMap;
use std::iter::Peekable;
use std::str::{FromStr, SplitWhitespace};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct ParseError {
    pub line: usize,
    pub problem: String,
}

type Parsed<T> = Result<T, String>;

/// What the text calls the parts of its function.
#[derive(Default)]
pub struct Names<'a> {
    pub values: FxHashMap<&'a str, Value>,
    pub blocks: FxHashMap<&'a str, Block>,
    pub states: FxHashMap<&'a str, State>,
}

pub fn parse(text: &str) -> Result<Function, ParseError> {
    parse_with_names(text).map(|(func, _)| func)
}

pub fn parse_with_names(text: &str) -> Result<(Function, Names<'_>), ParseError> {
    let mut parser = Parser { func: Function::new(Output::Nothing), block: None, names: Names::default() };
    let lines = text.lines().map(|line| line.split(';').next().unwrap_or_default()).zip(1..);
    let (states, code): (Vec<_>, Vec<_>) = lines.partition(|(line, _)| line.trim_start().starts_with("state "));
    for (text, line) in code.into_iter().chain(states) {
        parser.line(&mut Words(text.split_whitespace().peekable())).map_err(|problem| ParseError { line, problem })?;
    }
    Ok((parser.func, parser.names))
}

impl FromStr for Bytecode {
    type Err = String;

    fn from_str(word: &str) -> Parsed<Bytecode> {
        let parts = word.strip_prefix('@').and_then(|rest| rest.split_once(':'));
        let (method, bci) = parts.ok_or_else(|| format!("unexpected `{word}`"))?;
        Ok(Bytecode { method: MethodId(read(method)?), bci: read(bci)? })
    }
}

impl FromStr for AccessName {
    type Err = String;

    fn from_str(word: &str) -> Parsed<AccessName> {
        let (verb, origin) = word.split_at(word.find('@').unwrap_or(word.len()));
        if !matches!(verb, "load" | "store") {
            return Err(format!("unexpected `{word}`"));
        }
        let origin = if origin.is_empty() { None } else { Some(origin.parse()?) };
        Ok(AccessName { origin, stores: verb == "store" })
    }
}

impl FromStr for Pair {
    type Err = String;

    fn from_str(word: &str) -> Parsed<Pair> {
        let (one, other) = word.split_once('/').ok_or_else(|| format!("unexpected `{word}`"))?;
        Ok(Pair::new(one.parse()?, other.parse()?))
    }
}

struct Words<'a>(Peekable<SplitWhitespace<'a>>);

impl<'a> Words<'a> {
    fn word(&mut self) -> Parsed<&'a str> {
        self.0.next().ok_or_else(|| "the line ends too soon".into())
    }

    fn read<T: FromStr>(&mut self) -> Parsed<T> {
        read(self.word()?)
    }

    fn take(&mut self, word: &str) -> bool {
        self.0.next_if_eq(&word).is_some()
    }

    fn expect(&mut self, word: &str) -> Parsed<()> {
        if self.take(word) { Ok(()) } else { Err(format!("expected `{word}`")) }
    }

    fn stamp(&mut self) -> Parsed<Stamp> {
        let word = self.word()?;
        let reference = |name, class: Option<&str>, exact| {
            Ok(Stamp::Ref { class: class.map(read).transpose()?.map(ClassId), exact, non_null: name == "ref!" })
        };
        match word.split('/').collect::<Vec<_>>()[..] {
            ["void"] => Ok(Stamp::Void),
            ["narrow_ref"] => Ok(Stamp::NarrowRef),
            [name @ ("class" | "narrow_class")] => Ok(Stamp::ClassPointer { narrow: name != "class" }),
            [name @ ("ref" | "ref!")] => reference(name, None, false),
            [name @ ("ref" | "ref!"), class] => reference(name, Some(class), false),
            [name @ ("ref" | "ref!"), "exactly", class] => reference(name, Some(class), true),
            [name @ ("i1" | "i8" | "i16" | "i32" | "i64"), lo, hi] if read::<i64>(lo)? <= read(hi)? => {
                Ok(Stamp::Int { bits: read(&name[1..])?, lo: read(lo)?, hi: read(hi)? })
            }
            _ => read(word).map(Stamp::any),
        }
    }

    fn place(&mut self) -> Parsed<Place> {
        Ok(match self.word()? {
            "field" => Place::Field { ty: self.read()?, id: self.read()?, offset: self.read()? },
            "element" => Place::Element(self.read()?),
            "watched" => Place::Watched { offset: self.read()? },
            "scratch" => Place::Scratch(self.read()?),
            word @ ("bytes" | "native") => Place::Bytes { ty: self.read()?, is_native: word == "native" },
            other => return Err(format!("unexpected `{other}`")),
        })
    }

    fn access(&mut self) -> Parsed<Access> {
        Ok(Access { stamp: self.stamp()?, offset: self.read()?, alias: self.read()? })
    }
}

fn read<T: FromStr>(word: &str) -> Parsed<T> {
    word.parse().map_err(|_| format!("unexpected `{word}`"))
}

struct Parser<'a> {
    func: Function,
    block: Option<Block>,
    names: Names<'a>,
}

impl<'a> Parser<'a> {
    fn line(&mut self, words: &mut Words<'a>) -> Parsed<()> {
        let Some(first) = words.0.next() else { return Ok(()) };
        match first {
            "kernel" | "lowered" => self.header(first, words)?,
            "maps_files" => self.func.maps_files = true,
            "scratch" => self.func.scratch.0 = [words.read()?, words.read()?, words.read()?],
            "lane_scratch" => self.func.lane_scratch.0 = [words.read()?, words.read()?, words.read()?],
            "scratch_class" => _ = self.func.scratch_classes.insert(ClassId(words.read()?), words.read()?),
            "block" => self.block(words)?,
            "state" => self.state(words)?,
            "check" => {
                words.expect(&self.func.checks.len().to_string())?;
                self.func.checks.push(words.0.by_ref().map(read).collect::<Parsed<_>>()?);
            }
            "jump" | "branch" | "return" => {
                let end = match first {
                    "jump" => Terminator::Jump(self.block_named(words.word()?), self.values(words)?),
                    "branch" => Terminator::Branch(
                        self.value(words.word()?)?,
                        [self.block_named(words.word()?), self.block_named(words.word()?)],
                    ),
                    _ => Terminator::Return,
                };
                self.func[self.block.ok_or("a terminator outside a block")?].end = end;
            }
            name => self.inst(name, words)?,
        }
        words.0.next().map_or(Ok(()), |extra| Err(format!("unexpected `{extra}`")))
    }

    fn header(&mut self, first: &str, words: &mut Words<'a>) -> Parsed<()> {
        self.func.stage = if first == "lowered" { Stage::Lowered } else { Stage::Java };
        self.func.output = match words.0.next() {
            None => Output::Nothing,
            Some("count") => Output::Count,
            Some("reduce") => Output::Reduce(words.read()?, words.read()?),
            Some("ordered") => Output::Ordered(words.read()?),
            Some(other) => return Err(format!("unexpected `{other}`")),
        };
        Ok(())
    }

    /// The first block named is the entry.
    fn block_named(&mut self, name: &'a str) -> Block {
        let is_entry = self.names.blocks.is_empty();
        *self
            .names
            .blocks
            .entry(name)
            .or_insert_with(|| if is_entry { self.func.entry() } else { self.func.new_block() })
    }

    fn state_named(&mut self, name: &'a str) -> State {
        *self.names.states.entry(name).or_insert_with(|| self.func.states.push(FrameState::default()))
    }

    fn optional_state(&mut self, words: &mut Words<'a>) -> Parsed<Option<State>> {
        words.take("at").then(|| Ok(self.state_named(words.word()?))).transpose()
    }

    fn value(&self, name: &str) -> Parsed<Value> {
        self.names.values.get(name).copied().ok_or_else(|| format!("`{name}` is not defined"))
    }

    fn values(&self, words: &mut Words<'a>) -> Parsed<Vec<Value>> {
        std::iter::from_fn(|| words.0.next_if(|word| !word.starts_with('@'))).map(|name| self.value(name)).collect()
    }

    fn define(&mut self, name: &'a str, value: Value) -> Parsed<()> {
        let name = name.strip_suffix(':').ok_or_else(|| format!("expected `:` after `{name}`"))?;
        self.names.values.insert(name, value).map_or(Ok(()), |_| Err(format!("`{name}` is defined twice")))
    }

    fn block(&mut self, words: &mut Words<'a>) -> Parsed<()> {
        let block = self.block_named(words.word()?);
        self.block = Some(block);
        self.func[block].in_lanes = words.take("in_lanes");
        self.func[block].is_stream = words.take("stream");
        self.func[block].is_rare = words.take("rare");
        if words.take("trips") {
            self.func[block].trips = Some(words.read()?);
        }
        self.func[block].entry_state = self.optional_state(words)?;
        while let Some(name) = words.0.next() {
            let param = self.func.add_param(block, words.stamp()?);
            self.define(name, param)?;
        }
        Ok(())
    }

    fn inst(&mut self, name: &'a str, words: &mut Words<'a>) -> Parsed<()> {
        let stamp = words.stamp()?;
        words.expect("=")?;
        let value = if words.take("const") {
            let bits = match stamp.kind() {
                Kind::F32 => words.read::<f32>()?.to_bits().into(),
                Kind::F64 => words.read::<f64>()?.to_bits(),
                _ => words.read::<i64>()? as u64,
            };
            self.func.constant(stamp.kind(), bits)
        } else if words.take("arg") {
            self.func.new_inst(Op::Arg(words.read()?), &[], stamp)
        } else {
            let op = self.op(words)?;
            let args = self.values(words)?;
            let value = self.func.append(self.block.ok_or("an instruction outside a block")?, op, &args, stamp);
            self.func[value].origin = words.0.next().map(read).transpose()?;
            value
        };
        self.define(name, value)
    }

    fn op(&mut self, words: &mut Words<'a>) -> Parsed<Op> {
        Ok(match words.word()? {
            "select" => Op::Select,
            "fma" => Op::Fma,
            "convert" => Op::Convert(words.read()?),
            "bitcast" => Op::Bitcast(words.read()?),
            "math" => Op::Math(words.read()?),
            "lookup" => {
                Op::Lookup(crate::Lookup { function: words.read()?, start: words.read()?, is_second: words.read()? })
            }
            "refine" => Op::Refine,
            "anchor" => Op::Anchor,
            "guard" => {
                let mut guard = Guard::new(words.read()?, words.read()?, None);
                if words.take("hoists") {
                    (guard.hoists, guard.max_hoists) = (words.read()?, words.read()?);
                }
                if words.take("held") {
                    guard.evidence = Evidence::Held;
                } else if words.take("doubted") {
                    guard.evidence = Evidence::Doubted;
                }
                Op::Guard(Guard { was_branch: words.take("was_branch"), state: self.optional_state(words)?, ..guard })
            }
            "length" => Op::Length,
            "class_of" => Op::ClassOf,
            "load" => Op::Load(words.place()?),
            "store" => Op::Store(words.place()?),
            "init" => Op::Init(words.place()?),
            "allocate" => Op::Allocate,
            "atomic" => Op::Atomic(words.read()?),
            "random" => Op::Random,
            "fence" => Op::Fence,
            "keep_alive" => Op::KeepAlive,
            "read" => Op::Read(words.access()?),
            "write" => Op::Write(words.access()?),
            "emit" => Op::Emit,
            "first_at" => Op::FirstAt,
            "fold" => Op::Fold(words.read()?),
            "lanes_on" => Op::LanesOn,
            "lane_scratch" => Op::LaneScratch,
            "disjoint" => Op::Disjoint,
            "lucky" => Op::Lucky,
            "undisturbed" => Op::Undisturbed,
            name => read(name).map(Op::Unary).or(read(name).map(Op::Binary)).or(read(name).map(Op::Compare))?,
        })
    }

    fn state(&mut self, words: &mut Words<'a>) -> Parsed<()> {
        let id = self.state_named(words.word()?);
        let mut state = FrameState::default();
        while words.take("method") {
            let method = MethodId(words.read()?);
            let bci = words.read()?;
            let locals = words.expect("locals").and_then(|()| self.slots(words))?;
            let stack = words.expect("stack").and_then(|()| self.slots(words))?;
            state.scopes.push(Scope { method, bci, locals, stack });
        }
        while words.take("object") {
            state.objects.push(VirtualObject { class: ClassId(words.read()?), fields: self.slots(words)? });
        }
        self.func.states[id] = state;
        Ok(())
    }

    fn slots(&self, words: &mut Words<'a>) -> Parsed<Vec<Slot>> {
        let slot = |word: &str| match word.strip_prefix('#') {
            Some(index) => read(index).map(Slot::Object),
            None if word == "_" => Ok(Slot::Dead),
            None => self.value(word).map(Slot::Value),
        };
        std::iter::from_fn(|| words.0.next_if(|word| !matches!(*word, "method" | "stack" | "object")))
            .map(slot)
            .collect()
    }
}
