//! Loops that only compute, as `while (n < limit && size(z) <= 4) z = next(z)` does.
//!
//! A runtime that runs items in lanes needs a mask for each way out of a loop, and blends the loop's values at each. So the
//! second half of such a loop runs whatever the first test says, and the loop is one block with one test. Arithmetic cannot fail here.

use sunda_ir::{BinaryOp, Kind, Op, UnaryOp};
use sunda_items::{BasicBlock, End, Label, Program, Stmt, Var, VarData};

/// Of a loop's second half, which runs once in vain.
const MAX_STATEMENTS: usize = 24;

/// One of a loop's two tests.
#[derive(Clone, Copy)]
struct Test {
    condition: Var,
    /// The value with which the loop goes on.
    stays_on: bool,
    inside: Label,
    outside: Label,
}

/// Gives each such loop one way out, and says whether there was any.
pub(crate) fn join_exits(program: &mut Program) -> bool {
    let mut has_any = false;
    for header in program.blocks.keys() {
        if let Some(tests) = find(program, header) {
            join(program, header, tests);
            has_any = true;
        }
    }
    has_any
}

fn tests_of(program: &Program, label: Label) -> Vec<Test> {
    let End::Branch { condition, targets: [yes, no], .. } = program.blocks[label].end else { return Vec::new() };
    vec![
        Test { condition, stays_on: true, inside: yes, outside: no },
        Test { condition, stays_on: false, inside: no, outside: yes },
    ]
}

fn only_computes(block: &BasicBlock) -> bool {
    block.stmts.iter().all(|stmt| matches!(stmt, Stmt::Compute(..) | Stmt::Copy(..)))
}

/// The loop is the header, the second half, and a block that leads back.
fn find(program: &Program, header: Label) -> Option<[Test; 2]> {
    let pairs = |first: Test| tests_of(program, first.inside).into_iter().map(move |second| [first, second]);
    let is_short_loop = |[first, second]: &[Test; 2]| {
        matches!(program.blocks[second.inside].end, End::Jump(target) if target == header)
            && [header, first.inside, second.inside].iter().all(|&label| only_computes(&program.blocks[label]))
            && program.blocks[first.inside].stmts.len() <= MAX_STATEMENTS
            && can_run_in_vain(program, *first, *second)
    };
    tests_of(program, header).into_iter().flat_map(pairs).find(is_short_loop)
}

/// Whether what the second half assigns is used only behind that assignment, and in the blocks that only the second half leads to.
fn can_run_in_vain(program: &Program, first: Test, second: Test) -> bool {
    let own = [first.inside, second.inside, second.outside];
    let ways_to =
        |label| program.blocks.values().flat_map(|block| block.end.successors()).filter(move |&&to| to == label);
    let half = &program.blocks[first.inside].stmts;
    let is_private = |(index, stmt): (usize, &Stmt)| {
        let var = stmt.assigned().expect("it computes");
        let is_among = |stmts: &[Stmt]| stmts.iter().any(|other| other.vars().contains(&var));
        let has_it = |block: &BasicBlock| {
            is_among(&block.stmts) || matches!(block.end, End::Branch { condition, .. } if condition == var)
        };
        stmt.vars().iter().filter(|&&other| other == var).count() == 1
            && !is_among(&half[..index])
            && !program.blocks.iter().any(|(label, block)| !own.contains(&label) && has_it(block))
    };
    own.into_iter().all(|label| ways_to(label).count() == 1) && half.iter().enumerate().all(is_private)
}

fn join(program: &mut Program, header: Label, [first, second]: [Test; 2]) {
    let mut stmts = std::mem::take(&mut program.blocks[first.inside].stmts);
    let mut compute = |op, args: &[Var]| {
        let result = program.vars.push(VarData { kind: Kind::Bool, is_reference: false, constant: None });
        stmts.push(Stmt::Compute(result, op, args.to_vec()));
        result
    };
    let passed = [first, second].map(|test| match test.stays_on {
        true => test.condition,
        false => compute(Op::Unary(UnaryOp::Not), &[test.condition]),
    });
    let stays = compute(Op::Binary(BinaryOp::And), &passed);
    // The way back runs in any case too, and is taken back behind the loop.
    let way_back = std::mem::take(&mut program.blocks[second.inside].stmts);
    let mut restoring = Vec::new();
    for var in way_back.iter().filter_map(Stmt::assigned) {
        let old = program.vars.push(program.vars[var]);
        stmts.push(Stmt::Copy(old, var));
        restoring.push(Stmt::Copy(var, old));
    }
    let branch = |condition, targets| End::Branch { condition, targets, rare: None };
    let behind = BasicBlock { stmts: restoring, end: branch(passed[0], [second.outside, first.outside]) };
    let behind = program.blocks.push(behind);
    program.blocks[header].stmts.extend(stmts.into_iter().chain(way_back));
    program.blocks[header].end = branch(stays, [header, behind]);
    for unused in [first.inside, second.inside] {
        program.blocks[unused].end = End::Return;
    }
}
