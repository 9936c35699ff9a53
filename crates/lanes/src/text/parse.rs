//! Reads the text form. Variables and blocks keep their numbers, so that errors name them as the text does.

use crate::{Across, Address, BasicBlock, End, Label, Pattern, Pause, Piece, Program, Stmt, Var, VarData};
use cranelift_entity::EntityRef;
use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::FromStr;
use sunda_deopt::{FrameShape, Location};
use sunda_ir::text::ParseError;
use sunda_ir::{Access, Kind, Op, Stamp};

/// Numbers are indices, so a large one costs memory.
const MAX_NUMBER: usize = 1 << 22;

type Parsed<T> = Result<T, String>;

pub fn parse(text: &str) -> Result<Program, ParseError> {
    let lines: Vec<Vec<&str>> = text.lines().map(words_of).collect();
    let at = |index: usize| move |problem| ParseError { line: index + 1, problem };
    // A use may come first in the text, and constants are numbered behind all other variables.
    let mut declared = BTreeMap::new();
    for (index, words) in lines.iter().enumerate() {
        declare(words, &mut declared).map_err(at(index))?;
    }
    let mut parser = Parser::new(declared);
    for (index, words) in lines.into_iter().enumerate() {
        parser.words = words.into_iter().peekable();
        parser.line().map_err(at(index))?;
    }
    Ok(parser.program)
}

/// Brackets are words of their own.
fn words_of(line: &str) -> Vec<&str> {
    let code = line.split(';').next().unwrap_or_default();
    let pieces = code.split_whitespace().flat_map(|word| word.split_inclusive('['));
    let words = pieces.flat_map(|word| word.strip_suffix(']').map_or([word, ""], |inside| [inside, "]"]));
    words.filter(|word| !word.is_empty()).collect()
}

fn read<T: FromStr>(word: &str) -> Parsed<T> {
    word.parse().map_err(|_| format!("unexpected `{word}`"))
}

fn numbered<T: EntityRef>(word: &str, prefix: &str) -> Option<T> {
    word.strip_prefix(prefix)?.parse().ok().filter(|&number| number < MAX_NUMBER).map(T::new)
}

/// A stamp that says how a value lies in memory.
fn memory_stamp(word: &str) -> Parsed<Stamp> {
    match word.split('/').collect::<Vec<_>>()[..] {
        ["narrow_ref"] => Ok(Stamp::NarrowRef),
        [name @ ("class" | "narrow_class")] => Ok(Stamp::ClassPointer { narrow: name != "class" }),
        [name @ ("i8" | "i16" | "i32" | "i64"), lo, hi] => {
            Ok(Stamp::Int { bits: read(&name[1..])?, lo: read(lo)?, hi: read(hi)? })
        }
        _ => read(word).map(Stamp::any),
    }
}

/// The variable, and whether it is varying.
fn var_named(word: &str) -> Option<(Var, bool)> {
    numbered(word, "v").map(|var| (var, true)).or(numbered(word, "u").map(|var| (var, false)))
}

/// Notes the variables in front of a line's `=`.
fn declare(words: &[&str], declared: &mut BTreeMap<Var, VarData>) -> Parsed<()> {
    let Some(end) = words.iter().position(|&word| word == "=") else { return Ok(()) };
    let mut rest = &words[..end];
    while !rest.is_empty() {
        let last = rest.iter().position(|word| word.ends_with(':')).ok_or("expected `:` and a kind")?;
        let kind = read(rest.get(last + 1).ok_or("expected a kind")?)?;
        for word in rest[..=last].iter().map(|word| word.trim_end_matches(':')) {
            let (var, varying) = var_named(word).ok_or_else(|| format!("`{word}` is no variable"))?;
            let first = declared.entry(var).or_insert(VarData { kind, varying, constant: None });
            if first.kind != kind || first.varying != varying {
                return Err(format!("`{word}` is assigned elsewhere as something else"));
            }
        }
        rest = &rest[last + 2..];
    }
    Ok(())
}

struct Parser<'a> {
    program: Program,
    declared: BTreeMap<Var, VarData>,
    /// The block that has not ended yet.
    block: Option<Label>,
    /// The rest of the line.
    words: Peekable<std::vec::IntoIter<&'a str>>,
}

impl<'a> Parser<'a> {
    fn new(declared: BTreeMap<Var, VarData>) -> Parser<'a> {
        let unused = VarData { kind: Kind::Bool, varying: false, constant: None };
        let count = declared.last_key_value().map_or(0, |(var, _)| var.index() + 1);
        let vars = (0..count).map(|index| *declared.get(&Var::new(index)).unwrap_or(&unused)).collect();
        let mut program = Program { vars, ..Program::default() };
        program.blocks.push(BasicBlock::default());
        Parser { program, declared, block: None, words: Vec::new().into_iter().peekable() }
    }

    fn word(&mut self) -> Parsed<&'a str> {
        self.words.next().ok_or_else(|| "the line ends too soon".into())
    }

    fn read<T: FromStr>(&mut self) -> Parsed<T> {
        read(self.word()?)
    }

    fn take(&mut self, word: &str) -> bool {
        self.words.next_if_eq(&word).is_some()
    }

    fn expect(&mut self, word: &str) -> Parsed<()> {
        if self.take(word) { Ok(()) } else { Err(format!("expected `{word}`")) }
    }

    fn line(&mut self) -> Parsed<()> {
        let Some(&first) = self.words.peek() else { return Ok(()) };
        if self.take("lanes") {
            self.program.lanes = self.read()?;
            self.program.across_elements = self.take("across_elements");
        } else if self.take("frame") {
            self.program.frame = FrameShape { s: self.read()?, d: self.read()?, slots: self.read()? };
        } else if let Some(label) = first.strip_suffix(':').and_then(|name| numbered::<Label>(name, "block")) {
            self.words.next();
            while !self.program.blocks.is_valid(label) {
                self.program.blocks.push(BasicBlock::default());
            }
            if let Some(open) = self.block.replace(label) {
                return Err(format!("{open} has no end"));
            }
        } else if matches!(first, "jump" | "branch" | "return") {
            let label = self.block.take().ok_or("an end outside a block")?;
            self.program.blocks[label].end = self.end()?;
        } else {
            let label = self.block.ok_or("a statement outside a block")?;
            let stmt = self.statement()?;
            self.program.blocks[label].stmts.push(stmt);
        }
        self.words.next().map_or(Ok(()), |extra| Err(format!("unexpected `{extra}`")))
    }

    fn label(&mut self) -> Parsed<Label> {
        let word = self.word()?;
        numbered(word, "block").ok_or_else(|| format!("`{word}` is no block"))
    }

    fn end(&mut self) -> Parsed<End> {
        Ok(match self.word()? {
            "jump" => End::Jump(self.label()?),
            "branch" => End::Branch {
                condition: self.operand()?,
                targets: [self.label()?, self.label()?],
                rare: if self.take("rarely") { Some(self.read()?) } else { None },
            },
            _ => End::Return,
        })
    }

    fn operand(&mut self) -> Parsed<Var> {
        let word = self.word()?;
        self.operand_named(word)
    }

    fn operand_named(&mut self, word: &str) -> Parsed<Var> {
        let Some((kind, number)) = word.split_once('/') else {
            let (var, varying) = var_named(word).ok_or_else(|| format!("`{word}` is no variable"))?;
            let is_declared = self.declared.get(&var).is_some_and(|data| data.varying == varying);
            return if is_declared { Ok(var) } else { Err(format!("nothing assigns `{word}`")) };
        };
        let kind: Kind = read(kind)?;
        let bits = match (number.strip_prefix("0x"), kind) {
            (Some(digits), _) => u64::from_str_radix(digits, 16).map_err(|_| format!("unexpected `{number}`"))?,
            (None, Kind::F32) => read::<f32>(number)?.to_bits().into(),
            (None, Kind::F64) => read::<f64>(number)?.to_bits(),
            (None, _) => read::<i64>(number)? as u64,
        };
        Ok(self.program.vars.push(VarData { kind, varying: false, constant: Some(kind.normalize(bits)) }))
    }

    /// As many as follow.
    fn operands(&mut self) -> Parsed<Vec<Var>> {
        let mut vars = Vec::new();
        while let Some(word) = self.words.next_if(|word| word.contains('/') || var_named(word).is_some()) {
            vars.push(self.operand_named(word)?);
        }
        Ok(vars)
    }

    fn mask(&mut self) -> Parsed<Var> {
        self.expect("if")?;
        self.operand()
    }

    /// As many words of the form `LOCATION=OPERAND` as follow.
    fn frame_values(&mut self) -> Parsed<Vec<(Location, Var)>> {
        let mut values = Vec::new();
        while let Some(word) = self.words.next_if(|word| word.starts_with('$')) {
            let (place, operand) = word.split_once('=').ok_or_else(|| format!("expected `=` in `{word}`"))?;
            let (class, number) = place.split_at(place.trim_end_matches(|c: char| c.is_ascii_digit()).len());
            let location = match class {
                "$s" => Location::S(read(number)?),
                "$d" => Location::D(read(number)?),
                "$slot" => Location::Stack(read(number)?),
                _ => return Err(format!("`{place}` is no location")),
            };
            values.push((location, self.operand_named(operand)?));
        }
        Ok(values)
    }

    fn pause(&mut self) -> Parsed<Pause> {
        self.expect("pause")?;
        let mut pause = Pause { pc: self.read()?, references: Vec::new() };
        for (location, var) in self.frame_values()? {
            let Location::Stack(slot) = location else { return Err("a pause has only stack slots".into()) };
            pause.references.push((var, slot));
        }
        Ok(pause)
    }

    fn address(&mut self) -> Parsed<Address> {
        let access = Access { stamp: memory_stamp(self.word()?)?, offset: self.read()?, alias: self.read()? };
        self.expect("[")?;
        let (object, index) = match self.operands()?[..] {
            [object] => (object, None),
            [object, index] => (object, Some(index)),
            _ => return Err("expected an object, and at most one index".into()),
        };
        let pattern = if self.take("consecutive") {
            Pattern::Consecutive(if self.take("prefetch") { Some(self.read()?) } else { None })
        } else if self.take("strided") {
            Pattern::Strided { first: self.operand()?, step: self.read()? }
        } else if self.take("likely_consecutive") {
            Pattern::LikelyConsecutive { varying: self.operand()?, uniform: self.operand()? }
        } else {
            Pattern::Plain
        };
        self.expect("]")?;
        Ok(Address { access, object, index, pattern })
    }

    fn pieces(&mut self) -> Parsed<Vec<Piece>> {
        let mut pieces = Vec::new();
        while self.take("piece") {
            let mut piece = Piece { start: self.read()?, columns: Vec::new() };
            self.expect("columns")?;
            while let Some(word) = self.words.next_if(|word| !matches!(*word, "piece" | "if")) {
                piece.columns.push(read(word)?);
            }
            pieces.push(piece);
        }
        Ok(pieces)
    }

    fn statement(&mut self) -> Parsed<Stmt> {
        if !self.words.clone().any(|word| word == "=") {
            return self.without_result();
        }
        let in_front = self.words.by_ref().take_while(|&word| word != "=");
        let results: Vec<Var> = in_front.filter_map(|word| Some(var_named(word.trim_end_matches(':'))?.0)).collect();
        match (self.word()?, &results[..]) {
            ("clear", _) => Ok(Stmt::Clear(results)),
            ("read_rows", _) => {
                Ok(Stmt::ReadRows { results, address: self.address()?, pieces: self.pieces()?, mask: self.mask()? })
            }
            (name, &[result]) => self.with_result(name, result),
            (name, _) => Err(format!("`{name}` has one result")),
        }
    }

    fn without_result(&mut self) -> Parsed<Stmt> {
        Ok(match self.word()? {
            "clear" => Stmt::Clear(Vec::new()),
            "fence" => Stmt::Fence,
            "keep_alive" => Stmt::KeepAlive(self.operand()?),
            "write" => Stmt::Write { address: self.address()?, value: self.operand()?, mask: self.mask()? },
            "give_up" => Stmt::GiveUp { pc: self.read()?, mask: self.mask()? },
            "save_frame" => Stmt::SaveFrame { values: self.frame_values()?, mask: self.mask()? },
            "append" => Stmt::Append { value: self.operand()?, at: self.operand()?, mask: self.mask()? },
            "report" => Stmt::Report(self.read()?, self.operand()?),
            "poll" => Stmt::Poll(self.pause()?),
            other => return Err(format!("unexpected `{other}`")),
        })
    }

    fn with_result(&mut self, name: &str, result: Var) -> Parsed<Stmt> {
        Ok(match name {
            "arg" => Stmt::Arg(result, self.read()?),
            "copy" => Stmt::Copy(result, self.operand()?),
            "opaque" => Stmt::Opaque(result, self.operand()?),
            "ramp" => Stmt::Ramp(result, self.operand()?, self.read()?),
            "any" => Stmt::Across(result, Across::Any, self.operand()?),
            "bits" => Stmt::Across(result, Across::Bits, self.operand()?),
            "reduce" => Stmt::Across(result, Across::Reduce(self.read()?), self.operand()?),
            "fold" => Stmt::Fold { result, op: self.read()?, total: self.operand()?, terms: self.operand()? },
            "below_lowest" => Stmt::BelowLowest(result, self.operand()?),
            "math" => Stmt::Math { result, function: self.read()?, args: self.operands()?, mask: self.mask()? },
            "first_at" => Stmt::FirstAt { result, keys: self.operands()?, mask: self.mask()? },
            "lucky" => Stmt::Lucky(result),
            "random" => Stmt::Random(result),
            "scratch" => Stmt::Scratch(result),
            "serve" => Stmt::Serve {
                result,
                service: self.read()?,
                args: self.operands()?,
                mask: self.mask()?,
                pause: self.pause()?,
            },
            "read" => Stmt::Read {
                result,
                address: self.address()?,
                mask: self.mask()?,
                pause: if self.words.peek().is_some() { Some(self.pause()?) } else { None },
            },
            _ => Stmt::Compute(result, self.arithmetic(name)?, self.operands()?),
        })
    }

    fn arithmetic(&mut self, name: &str) -> Parsed<Op> {
        match name {
            "select" => Ok(Op::Select),
            "fma" => Ok(Op::Fma),
            "convert" => self.read().map(Op::Convert),
            "bitcast" => self.read().map(Op::Bitcast),
            "lookup" => Ok(Op::Lookup(sunda_ir::Lookup {
                function: self.read()?,
                start: self.read()?,
                is_second: self.read()?,
            })),
            _ => read(name).map(Op::Unary).or(read(name).map(Op::Binary)).or(read(name).map(Op::Compare)),
        }
    }
}
