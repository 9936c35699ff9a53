//! Runs LLVM: from its IR as text to an object file for this processor.

use crate::Dump;
use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple};
use sunda_kernel::Isa;

/// The kernel is already vectorized and its guards hoisted, so most of LLVM's loop passes would only take time.
const PASSES: &str = "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,sccp,\
    loop-mssa(licm),gvn,instcombine<no-verify-fixpoint>,vector-combine,jump-threading,simplifycfg,\
    loop-mssa(licm),adce,instcombine<no-verify-fixpoint>,simplifycfg)";

fn target_machine(isa: Isa) -> Result<TargetMachine, String> {
    Target::initialize_x86(&InitializationConfig::default());
    let triple = TargetTriple::create("x86_64-unknown-linux-gnu");
    let mut features = TargetMachine::get_host_cpu_features().to_string();
    if isa == Isa::Avx2 {
        features += ",-avx512f";
    }
    // A pause saves the general registers that every processor has.
    features += ",-egpr";
    let (cpu, level) = (TargetMachine::get_host_cpu_name().to_string(), OptimizationLevel::Default);
    let target = Target::from_triple(&triple).map_err(|error| error.to_string())?;
    target
        .create_target_machine(&triple, &cpu, &features, level, RelocMode::PIC, CodeModel::Small)
        .ok_or(format!("no target {cpu}"))
}

pub fn object_file(ir: &str, isa: Isa, dump: Dump) -> Result<Vec<u8>, String> {
    dump.inspect(|dump| dump("llvm", ir));
    let (machine, context) = (target_machine(isa)?, Context::create());
    let build = || {
        let text = MemoryBuffer::create_from_memory_range_copy(format!("{ir}\0").as_bytes(), "sunda");
        let module = context.create_module_from_ir(text)?;
        module.set_triple(&machine.get_triple());
        module.set_data_layout(&machine.get_target_data().get_data_layout());
        module.verify()?;
        module.run_passes(PASSES, &machine, PassBuilderOptions::create())?;
        if let Some(dump) = dump {
            dump("llvm optimized", &module.to_string());
            let assembly = machine.write_to_memory_buffer(&module.clone(), FileType::Assembly)?;
            dump("assembly", &String::from_utf8_lossy(assembly.as_slice()));
        }
        machine.write_to_memory_buffer(&module, FileType::Object).map(|buffer| buffer.as_slice().to_vec())
    };
    build().map_err(|error| error.to_string())
}
