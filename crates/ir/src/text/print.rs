//! Prints the reachable part of a function.

use crate::{
    AccessName, Block, Bytecode, Cfg, Evidence, FrameState, Function, Kind, Op, Output, Pair, Place, Slot, Stage,
};
use crate::{Stamp, State, Terminator, Value};
use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

impl Display for Stamp {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Stamp::Void => write!(f, "void"),
            Stamp::NarrowRef => write!(f, "narrow_ref"),
            Stamp::ClassPointer { narrow } => write!(f, "{}class", if narrow { "narrow_" } else { "" }),
            _ if *self == Stamp::any(self.kind()) => write!(f, "{}", self.kind()),
            Stamp::Int { bits, lo, hi } => write!(f, "i{bits}/{lo}/{hi}"),
            Stamp::Ref { class, exact, non_null } => {
                write!(f, "ref{}", if non_null { "!" } else { "" })?;
                class.map_or(Ok(()), |class| write!(f, "/{}{}", if exact { "exactly/" } else { "" }, class.0))
            }
            Stamp::Float { .. } | Stamp::Pointer => write!(f, "{}", self.kind()),
        }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Place::Field { id, offset, ty } => write!(f, "field {ty} {id} {offset}"),
            Place::Element(ty) => write!(f, "element {ty}"),
            Place::Watched { offset } => write!(f, "watched {offset}"),
            Place::Scratch(ty) => write!(f, "scratch {ty}"),
            Place::Bytes { ty, is_native } => write!(f, "{} {ty}", if *is_native { "native" } else { "bytes" }),
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Op::Const(bits) => write!(f, "const {}", *bits as i64),
            Op::Arg(index) => write!(f, "arg {index}"),
            Op::Param => write!(f, "param"),
            Op::Unary(op) => write!(f, "{op}"),
            Op::Binary(op) => write!(f, "{op}"),
            Op::Compare(condition) => write!(f, "{condition}"),
            Op::Select => write!(f, "select"),
            Op::Fma => write!(f, "fma"),
            Op::Convert(to) => write!(f, "convert {to}"),
            Op::Bitcast(to) => write!(f, "bitcast {to}"),
            Op::Math(function) => write!(f, "math {function}"),
            Op::Lookup(lookup) => write!(f, "lookup {} {} {}", lookup.function, lookup.start, lookup.is_second),
            Op::Refine => write!(f, "refine"),
            Op::Anchor => write!(f, "anchor"),
            Op::Guard(guard) => {
                write!(f, "guard {} {}", guard.cause, guard.site)?;
                if (guard.hoists, guard.max_hoists) != (0, u8::MAX) {
                    write!(f, " hoists {} {}", guard.hoists, guard.max_hoists)?;
                }
                if guard.evidence != Evidence::None {
                    write!(f, " {}", guard.evidence)?;
                }
                write!(f, "{}", if guard.was_branch { " was_branch" } else { "" })?;
                guard.state.map_or(Ok(()), |state| write!(f, " at {state}"))
            }
            Op::Length => write!(f, "length"),
            Op::ClassOf => write!(f, "class_of"),
            Op::Load(place) => write!(f, "load {place}"),
            Op::Store(place) => write!(f, "store {place}"),
            Op::Init(place) => write!(f, "init {place}"),
            Op::Allocate => write!(f, "allocate"),
            Op::Atomic(op) => write!(f, "atomic {op}"),
            Op::Random => write!(f, "random"),
            Op::Fence => write!(f, "fence"),
            Op::KeepAlive => write!(f, "keep_alive"),
            Op::Read(access) => write!(f, "read {} {} {}", access.stamp, access.offset, access.alias),
            Op::Write(access) => write!(f, "write {} {} {}", access.stamp, access.offset, access.alias),
            Op::Emit => write!(f, "emit"),
            Op::FirstAt => write!(f, "first_at"),
            Op::Fold(op) => write!(f, "fold {op}"),
            Op::LanesOn => write!(f, "lanes_on"),
            Op::LaneScratch => write!(f, "lane_scratch"),
            Op::Disjoint => write!(f, "disjoint"),
            Op::Lucky => write!(f, "lucky"),
            Op::Undisturbed => write!(f, "undisturbed"),
        }
    }
}

impl Display for Bytecode {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "@{}:{}", self.method.0, self.bci)
    }
}

impl Display for AccessName {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}", if self.stores { "store" } else { "load" })?;
        self.origin.map_or(Ok(()), |origin| write!(f, "{origin}"))
    }
}

impl Display for Pair {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let [one, other] = self.accesses();
        write!(f, "{one}/{other}")
    }
}

impl Display for Slot {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Slot::Dead => write!(f, "_"),
            Slot::Value(value) => write!(f, "{value}"),
            Slot::Object(index) => write!(f, "#{index}"),
        }
    }
}

impl Display for FrameState {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for scope in &self.scopes {
            let locals = Spaced(&scope.locals);
            let stack = Spaced(&scope.stack);
            write!(f, " method {} {} locals{locals} stack{stack}", scope.method.0, scope.bci)?;
        }
        self.objects.iter().try_for_each(|object| write!(f, " object {}{}", object.class.0, Spaced(&object.fields)))
    }
}

/// Items with a space in front of each.
struct Spaced<'a, T>(&'a [T]);

impl<T: Display> Display for Spaced<'_, T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|item| write!(f, " {item}"))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}", if self.stage == Stage::Lowered { "lowered" } else { "kernel" })?;
        match self.output {
            Output::Nothing => writeln!(f),
            Output::Count => writeln!(f, " count"),
            Output::Reduce(op, kind) => writeln!(f, " reduce {op} {kind}"),
            Output::Ordered(kind) => writeln!(f, " ordered {kind}"),
        }?;
        if self.maps_files {
            writeln!(f, "maps_files")?;
        }
        if self.scratch.bytes() > 0 {
            writeln!(f, "scratch{}", Spaced(&self.scratch.0))?;
        }
        if self.lane_scratch.bytes() > 0 {
            writeln!(f, "lane_scratch{}", Spaced(&self.lane_scratch.0))?;
        }
        for (class, arena) in &self.scratch_classes {
            writeln!(f, "scratch_class {} {arena}", class.0)?;
        }
        let blocks = Cfg::new(self).order;
        let insts = || self.insts_in(&blocks);
        let entry_states = blocks.iter().filter_map(|&block| self[block].entry_state);
        let states: BTreeSet<State> =
            insts().filter_map(|inst| self[inst].op.guard()?.state).chain(entry_states).collect();
        let mut used: BTreeSet<Value> = insts().flat_map(|inst| self[inst].args.clone()).collect();
        used.extend(blocks.iter().flat_map(|&block| self[block].end.args()));
        used.extend(states.iter().flat_map(|&state| self.states[state].values()));
        for value in used.into_iter().filter(|&value| self.is_floating(value)) {
            self.print_inst(f, value)?;
        }
        blocks.iter().try_for_each(|&block| self.print_block(f, block))?;
        states.into_iter().try_for_each(|state| writeln!(f, "state {state}{}", self.states[state]))?;
        self.checks.iter().enumerate().try_for_each(|(site, pairs)| writeln!(f, "check {site}{}", Spaced(pairs)))
    }
}

impl Function {
    fn print_block(&self, f: &mut Formatter, block: Block) -> fmt::Result {
        let data = &self[block];
        write!(f, "block {block}")?;
        write!(f, "{}", if data.in_lanes { " in_lanes" } else { "" })?;
        write!(f, "{}", if data.is_stream { " stream" } else { "" })?;
        write!(f, "{}", if data.is_rare { " rare" } else { "" })?;
        if let Some(trips) = data.trips {
            write!(f, " trips {trips}")?;
        }
        data.entry_state.map_or(Ok(()), |state| write!(f, " at {state}"))?;
        data.params.iter().try_for_each(|&param| write!(f, " {param}: {}", self[param].stamp))?;
        writeln!(f)?;
        data.insts.iter().try_for_each(|&inst| self.print_inst(f, inst))?;
        match &data.end {
            Terminator::Jump(target, args) => writeln!(f, "  jump {target}{}", Spaced(args)),
            Terminator::Branch(condition, targets) => writeln!(f, "  branch {condition}{}", Spaced(targets)),
            Terminator::Return => writeln!(f, "  return"),
        }
    }

    fn print_inst(&self, f: &mut Formatter, value: Value) -> fmt::Result {
        let inst = &self[value];
        match (inst.op, inst.stamp.kind()) {
            (Op::Const(bits), Kind::F32) => writeln!(f, "  {value}: f32 = const {:?}", f32::from_bits(bits as u32)),
            (Op::Const(bits), Kind::F64) => writeln!(f, "  {value}: f64 = const {:?}", f64::from_bits(bits)),
            (Op::Const(_), kind) => writeln!(f, "  {value}: {kind} = {}", inst.op),
            _ => {
                let origin = Spaced(inst.origin.as_slice());
                writeln!(f, "  {value}: {} = {}{}{origin}", inst.stamp, inst.op, Spaced(&inst.args))
            }
        }
    }
}
