//! Runs LLVM, from its IR as text to an object file or to assembly.

use crate::limits::Limits;
use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::passes::PassBuilderOptions;
use inkwell::support::LLVMString;
use inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple};
use std::sync::Arc;
use std::time::Duration;
use sunda_device::{Llvm, Machine, Product};
use sunda_kernel::Dump;
use sunda_reason::{Forecast, Reason};

/// The tests and the fuzzers set it. The process then ends at code whose behaviour LLVM can see to be undefined.
const LINT_VARIABLE: &str = "SUNDA_LINT";
const LINT: &str = "function(lint<abort-on-error>)";

/// The LLVM in this program, for one job.
pub struct Linked(pub Arc<Limits>);

impl Llvm for Linked {
    fn host_processor(&self) -> (String, String) {
        (TargetMachine::get_host_cpu_name().to_string(), TargetMachine::get_host_cpu_features().to_string())
    }

    fn may_admit(&self, cost: Duration) -> Result<(), Reason> {
        self.0.may_admit(cost)
    }

    fn admit(&self, forecast: Forecast) -> Result<(), Reason> {
        self.0.admit(forecast)
    }

    fn compile(&self, ir: &str, machine: &Machine, dump: Dump) -> Result<Vec<u8>, Reason> {
        dump.show("llvm", &ir);
        let says = |error: LLVMString| Reason::CompilerFault(format!("LLVM says: {error}"));
        let config = InitializationConfig::default();
        Target::initialize_x86(&config);
        Target::initialize_aarch64(&config);
        Target::initialize_nvptx(&config);
        let triple = TargetTriple::create(machine.triple);
        let target_machine = Target::from_triple(&triple).map_err(says)?.create_target_machine(
            &triple,
            &machine.processor,
            &machine.features,
            OptimizationLevel::Default,
            RelocMode::PIC,
            CodeModel::Small,
        );
        let unknown = || Reason::CompilerFault(format!("LLVM has no processor {}", machine.processor));
        run(ir, machine, &target_machine.ok_or_else(unknown)?, dump).map_err(says)
    }
}

fn run(ir: &str, machine: &Machine, target_machine: &TargetMachine, dump: Dump) -> Result<Vec<u8>, LLVMString> {
    // inkwell never frees a buffer that it has parsed, so the buffer must not own the text. LLVM reads a zero
    // behind its end.
    let text = format!("{ir}\0");
    let context = Context::create();
    let buffer = MemoryBuffer::create_from_memory_range(&text.as_bytes()[..ir.len()], "sunda");
    let module = context.create_module_from_ir(buffer)?;
    module.set_triple(&target_machine.get_triple());
    module.set_data_layout(&target_machine.get_target_data().get_data_layout());
    module.verify()?;

    let lints = std::env::var_os(LINT_VARIABLE).is_some();
    let passes = if lints { format!("{LINT},{},{LINT}", machine.passes) } else { machine.passes.into() };
    module.run_passes(&passes, target_machine, PassBuilderOptions::create())?;
    if dump.0.is_some() {
        dump.show("llvm optimized", &module.to_string());
        let assembly = target_machine.write_to_memory_buffer(&module.clone(), FileType::Assembly)?;
        dump.show(machine.assembly_name, &String::from_utf8_lossy(assembly.as_slice()));
    }
    let file_type = match machine.product {
        Product::Object => FileType::Object,
        Product::Assembly => FileType::Assembly,
    };
    Ok(target_machine.write_to_memory_buffer(&module, file_type)?.as_slice().to_vec())
}
