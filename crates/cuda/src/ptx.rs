//! Item code as an LLVM function for NVPTX. Each variable gets a stack slot, which LLVM turns back into SSA.

use sunda_items::{Address, Atomic, End, Loading, Program, Stmt, Var};
use sunda_kernel::ENTRY_SYMBOL;
use sunda_llvm::arithmetic;
use sunda_llvm::text::{I32, I64, Scalar, Text, Type, Val};

const GLOBAL: &str = "ptr addrspace(1)";
/// Atomics need order nothing, and only one GPU takes part.
const SCOPE: &str = "syncscope(\"device\") monotonic";

struct Emitter<'a> {
    program: &'a Program,
    text: Text,
}

pub(crate) fn module(program: &Program) -> String {
    let mut this = Emitter { program, text: Text::default() };
    for (var, _) in program.vars.iter().filter(|(_, data)| data.constant.is_none()) {
        let zero = this.type_of(var).constant(0);
        this.text.line(format_args!("  %{var} = alloca {}\n  store {zero}, ptr %{var}", zero.ty));
    }
    this.text.line("  br label %block0");
    for (label, block) in &program.blocks {
        this.text.line(format_args!("{label}:"));
        block.stmts.iter().for_each(|stmt| this.statement(stmt));
        match block.end {
            End::Jump(target) => this.text.line(format_args!("  br label %{target}")),
            End::Return => this.text.line("  ret void"),
            End::Branch { condition, targets: [yes, no], rare } => {
                let condition = this.get(condition);
                this.text.branch(&condition, [&yes, &no], rare);
            }
        }
    }
    this.text
        .into_module(format_args!("ptx_kernel void @{ENTRY_SYMBOL}(i64 %launch) nounwind \"no-jump-tables\"=\"true\""))
}

impl Emitter<'_> {
    fn type_of(&self, var: Var) -> Type {
        Scalar::of(self.program.vars[var].kind).one()
    }

    fn get(&mut self, var: Var) -> Val {
        let ty = self.type_of(var);
        let constant = self.program.vars[var].constant.map(|bits| ty.constant(bits));
        constant.unwrap_or_else(|| self.text.give(ty, format_args!("load {ty}, ptr %{var}")))
    }

    /// As an operand.
    fn pointer(&mut self, Address { base, index, offset, bytes }: Address) -> String {
        let base = self.get(base);
        let ty = Scalar::Ptr.one();
        let mut pointer = self.text.give(ty, format_args!("inttoptr {base} to {GLOBAL}")).name;
        for (size, count) in
            index.map(|index| (bytes, self.get(index))).into_iter().chain([(1, I64.one().constant(offset.into()))])
        {
            pointer = self.text.give(ty, format_args!("getelementptr i{}, {GLOBAL} {pointer}, {count}", 8 * size)).name;
        }
        format!("{GLOBAL} {pointer}")
    }

    /// How the variable lies at the address.
    fn stored(&self, var: Var, address: Address) -> Type {
        if self.program.vars[var].kind.is_float() { self.type_of(var) } else { Scalar::Int(8 * address.bytes).one() }
    }

    fn statement(&mut self, stmt: &Stmt) {
        let (result, value) = match *stmt {
            Stmt::Launch(result) => (result, Val { ty: I64.one(), name: "%launch".into() }),
            Stmt::Item(result) => {
                let [block, size, thread] = ["ctaid", "ntid", "tid"]
                    .map(|name| self.text.call(&format!("nvvm.read.ptx.sreg.{name}.x"), I32.one(), &[]));
                let first = self.text.binary("mul", &block, &size);
                (result, self.text.binary("add", &first, &thread))
            }
            Stmt::Copy(result, from) => (result, self.get(from)),
            Stmt::Compute(result, op, ref args) => {
                let values: Vec<Val> = args.iter().map(|&arg| self.get(arg)).collect();
                let last = self.program.vars[args[args.len() - 1]];
                let kind = self.program.vars[result].kind;
                (result, arithmetic::compute(&mut self.text, op, (last.kind, last.constant), kind, &values))
            }
            Stmt::Load { result, address, signed, loading } => {
                let ty = self.stored(result, address);
                let pointer = self.pointer(address);
                let volatile = if loading == Loading::Fresh { "volatile " } else { "" };
                let invariant = if loading == Loading::Constant { ", !invariant.load !{}" } else { "" };
                let raw = self
                    .text
                    .give(ty, format_args!("load {volatile}{ty}, {pointer}, align {}{invariant}", address.bytes));
                (result, self.text.cast(if signed { "sext" } else { "zext" }, &raw, self.type_of(result).scalar))
            }
            Stmt::Store(address, value) => {
                let ty = self.stored(value, address);
                let pointer = self.pointer(address);
                let value = self.get(value);
                let value = self.text.cast("trunc", &value, ty.scalar);
                return self.text.line(format_args!("  store {value}, {pointer}, align {}", address.bytes));
            }
            Stmt::Atomic { result, how, address, value } => (result, self.atomic(how, address, value)),
        };
        self.text.line(format_args!("  store {value}, ptr %{result}"));
    }

    fn atomic(&mut self, how: Atomic, address: Address, value: Var) -> Val {
        let pointer = self.pointer(address);
        let value = self.get(value);
        let name = match how {
            Atomic::Update(op) => op.to_string(),
            Atomic::Swap => "xchg".into(),
            Atomic::SwapIf(old) => {
                let old = self.get(old);
                let pair =
                    self.text.give(value.ty, format_args!("cmpxchg {pointer}, {old}, {value} {SCOPE} monotonic"));
                return self.text.give(value.ty, format_args!("extractvalue {{{}, i1}} {}, 0", value.ty, pair.name));
            }
        };
        self.text.give(value.ty, format_args!("atomicrmw {name} {pointer}, {value} {SCOPE}"))
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect_file;
    use sunda_ir::interpret::{Heap, Mode};
    use sunda_items::Plan;
    use sunda_kernel::{Dump, Memory, image_layout};

    #[test]
    fn a_function_becomes_the_expected_module() {
        let func = sunda_ir::text::parse(include_str!("../../../tests/lanes/saxpy.ir")).unwrap();
        let layout = image_layout(Heap::new(Mode::Compressed, 8).layout());
        let plan = Plan { layout: &layout, memory: Memory::Own, unproven: &[], least_width: None };
        let (program, _) = sunda_items::from_lowered(&func, plan, Dump::default()).unwrap();
        expect_file!["../../../tests/lanes/llvm/saxpy.nvptx.ll"].assert_eq(&super::module(&program));
    }
}
