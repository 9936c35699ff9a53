//! Reads a PTX module of one entry, whose parameters are 64-bit words. Every operand becomes the number of a row.

use crate::arithmetic::{self, Compute};
use crate::types::Type;
use std::collections::HashMap;

/// The first rows. The parameters follow them.
pub const SPECIAL: [&str; 3] = ["%tid.x", "%ntid.x", "%ctaid.x"];

#[derive(Default)]
pub struct Program {
    pub entry: String,
    pub params: usize,
    /// For each row, the bits that it has, and its value if it is a constant.
    pub rows: Vec<(u64, Option<u64>)>,
    pub insts: Vec<Inst>,
}

pub struct Inst {
    /// The row of a predicate, and the value for which a lane takes part.
    pub guard: Option<(usize, bool)>,
    pub op: Op,
    /// In the order written. An address is two: its base and its offset.
    pub operands: Vec<usize>,
}

pub enum Op {
    Compute(Compute),
    Load(Type),
    Store(Type),
    Atomic(Type, Compute),
    /// Between a 64-bit register and its halves.
    Pack,
    Unpack,
    Branch(usize),
    Return,
}

#[derive(Default)]
struct Reader<'a> {
    program: Program,
    names: HashMap<String, usize>,
    labels: HashMap<&'a str, usize>,
}

/// An error is the text that is not understood.
pub fn parse(text: &str) -> Result<Program, String> {
    let code = Vec::from_iter(text.lines().map(|line| line.split("//").next().unwrap_or(line))).join(" ");
    let (head, body) = code.split_once('{').ok_or("a module without an entry")?;
    let mut reader = Reader::default();
    SPECIAL.iter().for_each(|name| _ = reader.declare(name, u32::MAX.into(), None));
    reader.head(head).ok_or(head)?;

    let mut statements = Vec::new();
    for statement in body.split(';') {
        let mut rest = statement.trim_start_matches(|c: char| c.is_whitespace() || c == '{' || c == '}').trim_end();
        while let Some((label, after)) = rest.split_once(':') {
            reader.labels.insert(label, statements.len());
            rest = after.trim_start_matches(|c: char| c.is_whitespace() || c == '{');
        }
        match rest.strip_prefix(".reg") {
            Some(registers) => reader.registers(registers).ok_or(rest)?,
            None if rest.is_empty() || rest == ".pragma \"nounroll\"" => {}
            None => statements.push(rest),
        }
    }
    reader.program.insts =
        statements.into_iter().map(|text| reader.inst(text).ok_or(text)).collect::<Result<_, _>>()?;
    Ok(reader.program)
}

fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| c.is_whitespace() || "(){},".contains(c)).filter(|word| !word.is_empty()).collect()
}

fn literal(text: &str) -> Option<u64> {
    match text.split_at_checked(2) {
        Some(("0x" | "0f" | "0d", digits)) => u64::from_str_radix(digits.trim_end_matches('U'), 16).ok(),
        _ => text.parse::<i128>().ok().map(|number| number as u64),
    }
}

impl Reader<'_> {
    fn declare(&mut self, name: &str, mask: u64, constant: Option<u64>) -> usize {
        self.names.insert(name.into(), self.program.rows.len());
        self.program.rows.push((mask, constant));
        self.program.rows.len() - 1
    }

    fn head(&mut self, text: &str) -> Option<()> {
        let [".version", _, ".target", _, ".address_size", "64", ".visible", ".entry", name, ref params @ ..] =
            words(text)[..]
        else {
            return None;
        };
        (self.program.entry, self.program.params) = (name.into(), params.len() / 3);
        params.chunks(3).try_for_each(|param| {
            let [".param", ".u64", name] = param else { return None };
            self.declare(&format!("[{name}]"), u64::MAX, None);
            Some(())
        })
    }

    fn registers(&mut self, text: &str) -> Option<()> {
        let [ty, name] = words(text)[..] else { return None };
        let mask = Type::named(ty.strip_prefix('.')?)?.mask();
        match name.strip_suffix('>').and_then(|name| name.split_once('<')) {
            Some((prefix, count)) => {
                (0..count.parse::<u32>().ok()?).for_each(|n| _ = self.declare(&format!("{prefix}{n}"), mask, None))
            }
            None => _ = self.declare(name, mask, None),
        }
        Some(())
    }

    fn row(&mut self, operand: &str) -> Option<usize> {
        let junk = (operand == "_").then_some(0);
        self.names
            .get(operand)
            .copied()
            .or_else(|| Some(self.declare(operand, u64::MAX, Some(junk.or(literal(operand))?))))
    }

    fn inst(&mut self, text: &str) -> Option<Inst> {
        let mut words = words(text);
        let guard = match words.first()?.strip_prefix('@') {
            Some(name) => Some((self.row(words.remove(0).trim_start_matches(['@', '!']))?, !name.starts_with('!'))),
            None => None,
        };
        let (name, mut operands) = (Vec::from_iter(words.first()?.split('.')), &words[1..]);
        let op = match (&name[..], name.last().and_then(|last| Type::named(last))) {
            (["ret" | "exit"], _) => Op::Return,
            (["bra"] | ["bra", "uni"], _) => Op::Branch(*self.labels.get(std::mem::take(&mut operands).first()?)?),
            (["mov", "b64"], _) if operands.len() == 3 => {
                if text.ends_with('}') {
                    Op::Pack
                } else {
                    Op::Unpack
                }
            }
            (["ld", "param", _], Some(ty)) => Op::Compute(arithmetic::compute(&["mov"], ty)?),
            (["ld", "global", _] | ["ld", "global", "nc", _] | ["ld", "volatile", "global", _], Some(ty)) => {
                Op::Load(ty)
            }
            (["st", "global", _], Some(ty)) => Op::Store(ty),
            (["atom", "global", how, _] | ["atom", "relaxed", "gpu", "global", how, _], Some(ty)) => {
                Op::Atomic(ty, arithmetic::atomic(how, ty)?)
            }
            ([parts @ .., _], Some(ty)) => Op::Compute(arithmetic::compute(parts, ty)?),
            _ => return None,
        };
        let parts = operands.iter().flat_map(|&operand| {
            let address = operand.strip_prefix("[%").map(|_| operand.trim_matches(['[', ']']));
            address.map_or(vec![operand], |address| {
                <[&str; 2]>::from(address.split_once('+').unwrap_or((address, "0"))).into()
            })
        });
        Some(Inst { guard, op, operands: parts.map(|part| self.row(part)).collect::<Option<_>>()? })
    }
}
