//! Item code as OpenCL C 1.2, statement by statement: a local for each variable, and a label for each block.
//!
//! Integers are unsigned, so that they wrap around. Memory is read and written only as unsigned integers, so that the language's
//! rules for aliasing let no access pass another.

mod arithmetic;
mod joins;
mod short_loops;

use crate::protocol::{AREAS, Abilities, ENTRY};
use arithmetic::{signed, type_of};
use std::fmt::Write;
use sunda_ir::{BinaryOp, Kind, Op, UnaryOp};
use sunda_items::{Address, Atomic, End, Loading, Program, Stmt, Var};

struct Writer<'a> {
    program: &'a Program,
    /// The variable that has the launch block's address.
    launch: Option<Var>,
}

pub(crate) fn kernel(mut program: Program) -> String {
    let has_short_loop = short_loops::join_exits(&mut program);
    let program = &program;
    let launch = statements(program).find_map(|stmt| if let Stmt::Launch(var) = stmt { Some(*var) } else { None });
    let (writer, needs) = (Writer { program, launch }, needs(program));
    let mut text = String::from("#pragma OPENCL FP_CONTRACT OFF\n");
    let extensions = [
        (needs.doubles, "cl_khr_fp64"),
        (needs.atomics_on_longs, "cl_khr_int64_base_atomics"),
        (needs.atomics_on_longs, "cl_khr_int64_extended_atomics"),
    ];
    for (_, extension) in extensions.into_iter().filter(|&(is_needed, _)| is_needed) {
        _ = writeln!(text, "#pragma OPENCL EXTENSION {extension} : enable");
    }
    let areas = AREAS.map(|(name, _)| format!(", global uchar *{name}")).concat();
    text += include_str!("prelude.cl");
    if joins::may_meet_behind_loop(program) {
        text += "#ifdef WARY\nWARY\n#endif\n";
    } else if has_short_loop {
        // Each step of such a loop waits for the one before, so a processor has time for a second vector.
        text += "#ifdef TWO_VECTORS\n__attribute__((intel_reqd_sub_group_size(TWO_VECTORS)))\n#endif\n";
    }
    _ = writeln!(text, "kernel void {ENTRY}(global uchar *launch{areas}) {{");
    for (var, data) in program.vars.iter().filter(|(_, data)| data.constant.is_none()) {
        _ = writeln!(text, "  {} {var} = 0;", type_of(data.kind));
    }
    for label in program.reverse_postorder() {
        _ = writeln!(text, "{label}:");
        program.blocks[label].stmts.iter().for_each(|stmt| _ = writeln!(text, "  {};", writer.statement(stmt)));
        _ = match program.blocks[label].end {
            End::Jump(target) => writeln!(text, "  goto {target};"),
            End::Return => writeln!(text, "  return;"),
            End::Branch { condition, targets: [yes, no], .. } => {
                writeln!(text, "  if ({}) goto {yes}; else goto {no};", writer.operand(condition))
            }
        };
    }
    text + "}\n"
}

pub(crate) fn needs(program: &Program) -> Abilities {
    let has_kind = |kind| program.vars.values().any(|data| data.kind == kind);
    let divides_floats = |stmt: &Stmt| match stmt {
        Stmt::Compute(result, Op::Binary(BinaryOp::Div) | Op::Unary(UnaryOp::Sqrt), _) => {
            program.vars[*result].kind == Kind::F32
        }
        _ => false,
    };
    Abilities {
        joins: true,
        floats: has_kind(Kind::F32),
        division_of_floats: statements(program).any(divides_floats),
        doubles: has_kind(Kind::F64),
        atomics_on_longs: statements(program)
            .any(|it| matches!(it, Stmt::Atomic { address, .. } if address.bytes == 8)),
    }
}

fn statements(program: &Program) -> impl Iterator<Item = &Stmt> {
    program.blocks.values().flat_map(|block| &block.stmts)
}

/// The signed type of that size.
fn integer_of(bytes: u32) -> &'static str {
    ["char", "short", "int", "long"][bytes.ilog2() as usize]
}

impl Writer<'_> {
    fn kind(&self, var: Var) -> Kind {
        self.program.vars[var].kind
    }

    fn operand(&self, var: Var) -> String {
        self.program.vars[var].constant.map_or(var.to_string(), |bits| arithmetic::constant(self.kind(var), bits))
    }

    fn pointer(&self, ty: &str, Address { base, index, offset, bytes }: Address) -> String {
        let index = index.map_or(String::new(), |index| format!(" + {}", self.operand(index)));
        debug_assert!(ty.ends_with(integer_of(bytes)));
        format!("((global {ty} *)({} + {offset}){index})", self.operand(base))
    }

    fn statement(&self, stmt: &Stmt) -> String {
        let (result, value) = match *stmt {
            Stmt::Launch(result) => (result, "(ulong)launch".into()),
            Stmt::Item(result) => (result, "(uint)get_global_id(0)".into()),
            Stmt::Copy(result, from) => (result, self.operand(from)),
            Stmt::Compute(result, op, ref args) => {
                let operands = Vec::from_iter(args.iter().map(|&arg| self.operand(arg)));
                (result, arithmetic::compute(op, self.kind(args[args.len() - 1]), &operands))
            }
            Stmt::Load { result, address, signed, loading } => (result, self.load(result, address, signed, loading)),
            Stmt::Store(address, value) => {
                let (ty, operand) = (format!("u{}", integer_of(address.bytes)), self.operand(value));
                let bits = if self.kind(value).is_float() {
                    format!("as_{ty}({operand})")
                } else {
                    format!("({ty}){operand}")
                };
                return format!("*{} = {bits}", self.pointer(&ty, address));
            }
            Stmt::Atomic { result, how, address, value } => (result, self.atomic(how, address, value)),
        };
        format!("{result} = {value}")
    }

    fn load(&self, result: Var, address: Address, is_signed: bool, loading: Loading) -> String {
        let is_in_launch = Some(address.base) == self.launch && address.index.is_none();
        if let Some((area, _)) = AREAS.iter().find(|&&(_, offset)| is_in_launch && offset == address.offset as usize) {
            return format!("(ulong){area}");
        }
        let integer = integer_of(address.bytes);
        let volatile = if loading == Loading::Fresh { "volatile " } else { "" };
        let bits = format!("*{}", self.pointer(&format!("{volatile}u{integer}"), address));
        match self.kind(result) {
            kind if kind.is_float() => format!("as_{}({bits})", type_of(kind)),
            _ if is_signed => format!("as_{integer}({bits})"),
            _ => bits,
        }
    }

    fn atomic(&self, how: Atomic, address: Address, value: Var) -> String {
        let family = if address.bytes == 8 { "atom" } else { "atomic" };
        let (integer, value) = (integer_of(address.bytes), self.operand(value));
        let unsigned = self.pointer(&format!("volatile u{integer}"), address);
        match how {
            Atomic::Update(op @ (BinaryOp::Min | BinaryOp::Max)) => {
                let kind = if address.bytes == 8 { Kind::I64 } else { Kind::I32 };
                format!(
                    "{family}_{op}({}, {})",
                    self.pointer(&format!("volatile {integer}"), address),
                    signed(kind, &value)
                )
            }
            Atomic::Update(op) => format!("{family}_{op}({unsigned}, {value})"),
            Atomic::Swap => format!("{family}_xchg({unsigned}, {value})"),
            Atomic::SwapIf(old) => format!("{family}_cmpxchg({unsigned}, {}, {value})", self.operand(old)),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::protocol::Abilities;
    use expect_test::expect_file;
    use sunda_ir::interpret::{Heap, Mode};
    use sunda_items::{Plan, Program};
    use sunda_kernel::{Dump, Memory, image_layout};

    fn program(text: &str) -> Program {
        let func = sunda_ir::text::parse(text).unwrap();
        let layout = image_layout(Heap::new(Mode::Compressed, 8).layout());
        let plan = Plan { layout: &layout, memory: Memory::Own, unproven: &[], least_width: None };
        sunda_items::from_lowered(&func, plan, Dump::default()).unwrap().0
    }

    #[test]
    fn a_function_becomes_the_expected_kernel_and_asks_only_for_what_it_uses() {
        let program = program(include_str!("../../../../tests/lanes/saxpy.ir"));
        let (needs, only_floats) =
            (super::needs(&program), Abilities { joins: true, floats: true, ..Abilities::default() });
        expect_file!["../../../../tests/lanes/opencl/saxpy.cl"].assert_eq(&super::kernel(program));
        assert_eq!(only_floats.first_lacking(needs), None);
        assert_eq!(Abilities { floats: false, ..only_floats }.first_lacking(needs), Some("arithmetic on floats"));
    }

    #[test]
    fn a_short_loop_has_one_way_out_unless_its_second_half_reads_memory() {
        let text = include_str!("../../../../tests/lanes/opencl/two_exits.ir");
        expect_file!["../../../../tests/lanes/opencl/two_exits.cl"].assert_eq(&super::kernel(program(text)));
        let reading = text.replace("shr n one", "read i32 16 5 a n");
        assert!(!super::short_loops::join_exits(&mut program(&reading)));
    }

    #[test]
    fn a_kernel_is_wary_if_its_items_may_meet_behind_a_loop() {
        let text = include_str!("../../../../tests/lanes/opencl/two_exits.ir");
        let old_condition = text
            .replace("  is_large: bool = lt nine n\n", "")
            .replace("  jump step first", "  is_large: bool = lt nine first\n  jump step first");
        let way_round = text.replace(
            "  jump step first zero",
            "  is_nine: bool = eq nine first\n  branch is_nine round into\nblock round\n  jump done one\nblock into\n  jump step first zero",
        );
        let is_wary = |text: &str| super::kernel(program(text)).contains("WARY");
        assert_eq!([text, &old_condition, &way_round].map(is_wary), [false, true, true]);
    }
}
