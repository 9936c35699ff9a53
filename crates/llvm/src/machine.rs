//! Runs LLVM: from its IR as text to an object file for this processor or for AArch64, or to PTX.

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple};
use sunda_kernel::{Dump, Isa};

/// The kernel is already vectorized and its guards hoisted, so most of LLVM's loop passes would only take time.
const PASSES: &str = "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,sccp,\
    loop-mssa(licm),gvn,instcombine<no-verify-fixpoint>,vector-combine,jump-threading,simplifycfg,\
    loop-mssa(licm),adce,instcombine<no-verify-fixpoint>,simplifycfg)";

/// The tests and the fuzzers set it. The process then ends at code whose behaviour LLVM can see to be undefined.
const LINT_VARIABLE: &str = "SUNDA_LINT";
const LINT: &str = "function(lint<abort-on-error>)";

/// Volta and CUDA 11.0. The driver compiles this for any later GPU.
const OLDEST_GPU: [&str; 2] = ["sm_70", "+ptx70"];

pub fn object_file(ir: &str, isa: Isa, dump: Dump) -> Result<Vec<u8>, String> {
    if isa == Isa::Neon {
        Target::initialize_aarch64(&InitializationConfig::default());
        return run(ir, &machine("aarch64-unknown-linux-gnu", ["generic", "+neon"])?, PASSES, FileType::Object, dump);
    }
    Target::initialize_x86(&InitializationConfig::default());
    let mut features = TargetMachine::get_host_cpu_features().to_string();
    if isa == Isa::Avx2 {
        features += ",-avx512f";
    }
    // A pause saves the general registers that every processor has.
    features += ",-egpr";
    let machine = machine("x86_64-unknown-linux-gnu", [&TargetMachine::get_host_cpu_name().to_string(), &features])?;
    run(ir, &machine, PASSES, FileType::Object, dump)
}

pub fn ptx(ir: &str, dump: Dump) -> Result<Vec<u8>, String> {
    Target::initialize_nvptx(&InitializationConfig::default());
    run(ir, &machine("nvptx64-nvidia-cuda", OLDEST_GPU)?, "default<O2>", FileType::Assembly, dump)
}

fn machine(triple: &str, [cpu, features]: [&str; 2]) -> Result<TargetMachine, String> {
    let triple = TargetTriple::create(triple);
    let target = Target::from_triple(&triple).map_err(|error| error.to_string())?;
    target
        .create_target_machine(&triple, cpu, features, OptimizationLevel::Default, RelocMode::PIC, CodeModel::Small)
        .ok_or(format!("no target {cpu}"))
}

fn run(ir: &str, machine: &TargetMachine, passes: &str, output: FileType, dump: Dump) -> Result<Vec<u8>, String> {
    dump.show("llvm", &ir);
    // inkwell never frees a buffer that it has parsed, so the buffer must not own the text. LLVM reads a zero
    // behind its end.
    let (text, context) = (format!("{ir}\0"), Context::create());
    let build = || {
        let buffer = MemoryBuffer::create_from_memory_range(&text.as_bytes()[..ir.len()], "sunda");
        let module = context.create_module_from_ir(buffer)?;
        module.set_triple(&machine.get_triple());
        module.set_data_layout(&machine.get_target_data().get_data_layout());
        module.verify()?;
        let lints = std::env::var_os(LINT_VARIABLE).is_some();
        let passes = if lints { format!("{LINT},{passes},{LINT}") } else { passes.into() };
        module.run_passes(&passes, machine, PassBuilderOptions::create())?;
        if dump.0.is_some() {
            dump.show("llvm optimized", &module.to_string());
            let assembly = machine.write_to_memory_buffer(&module.clone(), FileType::Assembly)?;
            dump.show(
                if output == FileType::Assembly { "ptx" } else { "assembly" },
                &String::from_utf8_lossy(assembly.as_slice()),
            );
        }
        machine.write_to_memory_buffer(&module, output).map(|buffer| buffer.as_slice().to_vec())
    };
    build().map_err(|error| format!("LLVM says: {error}"))
}
