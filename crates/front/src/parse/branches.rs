//! Branches and loops inside one bytecode, which the method's own control flow does not have.

use super::merge::Path;
use super::{Parsed, Parser};
use sunda_ir::{BinaryOp, Block, Condition, Kind, Op, Stamp, Terminator, Value};

/// The most iterations that are written out.
const MAX_UNROLLED: i64 = 8;

/// That of an int which counts up from zero and stays below some other int.
pub(crate) fn index_stamp() -> Stamp {
    Stamp::ranged(Kind::I32, 0, i128::from(i32::MAX) - 1)
}

impl Parser<'_> {
    pub(super) fn jump(&mut self, target: Block, args: Vec<Value>) {
        self.func[self.block].end = Terminator::Jump(target, args);
    }

    /// Ends the current block in a branch, and gives the paths for true and for false, less one that cannot be taken.
    pub(super) fn branch(&mut self, condition: Value) -> [Option<Block>; 2] {
        match self.func.as_constant(condition) {
            Some(0) => [None, Some(self.block)],
            Some(_) => [Some(self.block), None],
            None => {
                let targets = [(); 2].map(|()| self.func.new_block());
                self.func[self.block].end = Terminator::Branch(condition, targets);
                targets.map(Some)
            }
        }
    }

    /// Parses the current bytecode one way if `condition` holds and another way if not. Each way gets an anchor.
    pub(super) fn if_else(
        &mut self,
        condition: Value,
        then: &dyn Fn(&mut Self, Value) -> Parsed,
        otherwise: &dyn Fn(&mut Self, Value) -> Parsed,
    ) -> Parsed {
        let before = self.state.clone();
        let bci = self.scope().bci;
        let parted = self.mark();
        let mut paths = Vec::new();
        for (block, way) in self.branch(condition).into_iter().zip([then, otherwise]) {
            let Some(block) = block else { continue };
            self.switch_to(Path { block, state: before.clone() });
            let anchor = self.build(Op::Anchor, &[]);
            if way(self, anchor).is_ok() {
                self.step_over();
                paths.push(self.suspend());
            }
        }
        self.merge(paths, parted)?;
        self.scope_mut().bci = bci;
        Ok(())
    }

    /// What `then` gives if the condition holds, and `otherwise` if not. It gets an anchor, and must leave the state
    /// as it is.
    pub(super) fn if_then(
        &mut self,
        condition: Value,
        otherwise: Value,
        then: impl FnOnce(&mut Self, Value) -> Parsed<Value>,
    ) -> Parsed<Value> {
        let [holds, fails] = match self.branch(condition) {
            [Some(holds), Some(fails)] => [holds, fails],
            [Some(_), _] => return then(self, condition),
            _ => return Ok(otherwise),
        };
        self.block = holds;
        let anchor = self.build(Op::Anchor, &[]);
        let Ok(value) = then(self, anchor) else {
            self.block = fails;
            return Ok(otherwise);
        };
        let join = self.func.new_block();
        self.jump(join, vec![value]);
        self.block = fails;
        self.jump(join, vec![otherwise]);
        self.block = join;
        Ok(self.func.add_param(join, self.func[value].stamp.meet(self.func[otherwise].stamp)))
    }

    /// Builds `body` for each int from 0 up to `count`. It too must leave the state as it is.
    pub(crate) fn counted_loop(&mut self, count: Value, body: &dyn Fn(&mut Self, Value) -> Parsed) -> Parsed {
        if let Some(count @ ..=MAX_UNROLLED) = self.func.as_int(count) {
            return (0..count as i32).try_for_each(|index| {
                let index = self.int(index);
                body(self, index)
            });
        }
        let zero = self.int(0);
        let has_any = self.compare(Condition::Lt, zero, count);
        let run = |this: &mut Self, _| {
            let header = this.func.new_block();
            this.jump(header, vec![zero]);
            this.block = header;
            let index = this.func.add_param(header, index_stamp());
            body(this, index)?;
            let next = this.binary_with(BinaryOp::Add, index, 1);
            let more = this.compare(Condition::Lt, next, count);
            let [again, exit] = [(); 2].map(|()| this.func.new_block());
            this.func[this.block].end = Terminator::Branch(more, [again, exit]);
            this.func[again].end = Terminator::Jump(header, vec![next]);
            this.block = exit;
            Ok(zero)
        };
        self.if_then(has_any, zero, run).map(drop)
    }

    /// The first int from 0 up to `count` for which `holds` gives true, or else -1.
    pub(crate) fn first_where(&mut self, count: Value, holds: &dyn Fn(&mut Self, Value) -> Value) -> Parsed<Value> {
        let [zero, none] = [0, -1].map(|number| self.int(number));
        let has_any = self.compare(Condition::Lt, zero, count);
        self.if_then(has_any, none, |this, _| {
            let [header, found, onward, again, exhausted, exit] = this.func.new_blocks();
            this.jump(header, vec![zero]);
            this.block = header;
            let index = this.func.add_param(header, index_stamp());
            let is_found = holds(this, index);
            this.func[this.block].end = Terminator::Branch(is_found, [found, onward]);
            this.block = onward;
            let next = this.binary_with(BinaryOp::Add, index, 1);
            let more = this.compare(Condition::Lt, next, count);
            this.func[onward].end = Terminator::Branch(more, [again, exhausted]);
            this.func[again].end = Terminator::Jump(header, vec![next]);
            this.func[found].end = Terminator::Jump(exit, vec![index]);
            this.func[exhausted].end = Terminator::Jump(exit, vec![none]);
            this.block = exit;
            Ok(this.func.add_param(exit, index_stamp().meet(this.func[none].stamp)))
        })
    }
}
