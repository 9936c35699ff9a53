//! The processor's back end: the passes, the vectorizer, and then LLVM.

use std::time::Duration;
use sunda_device::{Llvm, Machine, Product};
use sunda_ir::{Function, Value};
use sunda_kernel::{Compiled, Dump, Isa, Job, LoopLanes, MAX_LANES, Reply, Style, Tables};
use sunda_lanes::Plan;
use sunda_opt::{Axis, Outlook, Placement, Processor};
use sunda_reason::{Forecast, Reason};

/// Lanes compare themselves with each other in some kernels, so elements get no more.
const MAX_ELEMENT_LANES: u32 = 32;
/// A kernel of more statements has enough to do while it waits for a result, and too few registers for more lanes.
const MAX_SIZE_TO_WIDEN: usize = 4000;

/// The statements of the largest loop that gets a copy for whole vectors: in any kernel, and in one that splits borders.
const SMALL_LOOP: usize = 32;
const LARGE_LOOP: usize = 400;

/// What LLVM takes on a usual processor: for any kernel, and for each line of its IR.
const LEAST_TIME: Duration = Duration::from_millis(8);
const TIME_PER_LINE: Duration = Duration::from_micros(38);
/// What the front end makes seldom ends up as fewer lines.
const LINES_PER_INST: u32 = 2;
const LINES_PER_GUARD: u32 = 42;

/// The kernel is already vectorized and its guards hoisted, so most of LLVM's loop passes would only take time.
const PASSES: &str = "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,sccp,\
    loop-mssa(licm),gvn,instcombine<no-verify-fixpoint>,vector-combine,jump-threading,simplifycfg,\
    loop-mssa(licm),adce,instcombine<no-verify-fixpoint>,simplifycfg)";

pub fn compile(job: Job, llvm: &dyn Llvm, dump: Dump) -> Reply {
    let isa = match job.tuning.isa {
        Some(Isa::Neon) => Isa::Neon,
        most => Isa::of_host()?.min(most.unwrap_or(Isa::Avx512)),
    };
    let machine = machine(llvm, isa);
    let processor =
        Processor { isa, zen: machine.processor.strip_prefix("znver").and_then(|number| number.parse().ok()) };
    let options = sunda_opt::Options { processor, ..sunda_opt::Options::of(&job) };
    let Job { mut func, layout, resumes, tuning, traces, .. } = job;
    llvm.may_admit(least_cost(&func, processor))?;
    // What the passes add is for their own use.
    let scratch_in_frames = func.scratch;
    let observe: sunda_opt::Observer = &mut |pass, func| dump.show(pass, func);
    let Placement {
        axis,
        can_turn,
        can_refill,
        can_split,
        is_waiting,
        races,
        conflict,
        outlook,
        loop_lanes,
        tile_rows,
    } = sunda_opt::optimize(&mut func, &layout, options, observe).map_err(Reason::compiler_fault)?;

    let style = tuning.style;
    let across_elements = axis == Axis::Elements;
    let most = if across_elements { MAX_ELEMENT_LANES } else { MAX_LANES as u32 };
    let lanes = tuning.lanes.unwrap_or(isa.ints() << (i8::from(is_waiting) + style.doublings).max(0)).min(most);
    let refills =
        style.refills && can_refill && sunda_opt::refill(&mut func, lanes, observe).map_err(Reason::compiler_fault)?;
    let most_copied = match tile_rows {
        _ if style.splits_borders => LARGE_LOOP,
        // The small loops round a tile take little of its time.
        Some(_) => 0,
        None => SMALL_LOOP,
    };
    let plan = Plan { lanes, across_elements, can_replay: !resumes, load_check: layout.load_check, most_copied };
    let (program, tables) = sunda_lanes::vectorize(&func, plan, dump).map_err(Reason::compiler_fault)?;
    if let Some(LoopLanes::Nowhere(_)) = loop_lanes {
        return Ok(Compiled { object: Vec::new(), tables: Tables { conflict, loop_lanes, ..tables } });
    }
    let module = sunda_llvm::module(&program, &layout, isa, &traces);
    let forecast = forecast(outlook, &module, lanes / isa.ints(), processor);
    llvm.admit(forecast)?;
    let object = llvm.compile(&module, &machine, dump)?;

    let size: usize = program.blocks.values().map(|block| block.stmts.len()).sum();
    let can_widen = tuning.lanes.is_none() && lanes < most && size <= MAX_SIZE_TO_WIDEN;
    let can_split = can_split
        || (!style.splits_borders
            && tile_rows.is_none()
            && program.least_not_copied.is_some_and(|size| size <= LARGE_LOOP));
    let rivals = [
        (can_split, Style { splits_borders: true, ..style }),
        (can_turn, Style { is_turned: !style.is_turned, ..style }),
        (can_refill, Style { refills: !style.refills, ..style }),
        (can_widen, Style { doublings: style.doublings + 1, ..style }),
        (tuning.lanes.is_none() && lanes > isa.ints(), Style { doublings: style.doublings - 1, ..style }),
    ];
    let rivals = rivals.into_iter().filter_map(|(differs, rival)| differs.then_some(rival)).collect();
    let tables = Tables { scratch_in_frames, tile_rows: tile_rows.unwrap_or(1), ..tables };
    Ok(Compiled { object, tables: Tables { refills, rivals, races, conflict, forecast, loop_lanes, ..tables } })
}

fn least_cost(func: &Function, processor: Processor) -> Duration {
    let lines = |&inst: &Value| if func[inst].op.guard().is_some() { LINES_PER_GUARD } else { LINES_PER_INST };
    time_for(func.blocks.values().flat_map(|block| &block.insts).map(lines).sum(), processor)
}

fn time_for(lines: u32, processor: Processor) -> Duration {
    LEAST_TIME + (TIME_PER_LINE * lines).mul_f64(processor.compiling())
}

/// Each vector of ints takes so many registers.
fn forecast(Outlook { gain, hindrance }: Outlook, module: &str, registers: u32, processor: Processor) -> Forecast {
    let lines = module.lines().count() as u32;
    let cost = time_for(lines * (3 + registers.max(1)) / 4, processor);
    log::debug!("{lines} lines with {registers} registers would take {cost:?} and gain {gain:.1}x ({hindrance:?})");
    Forecast { speed: (100.0 * gain) as u32, cost, hindrance }
}

fn machine(llvm: &dyn Llvm, isa: Isa) -> Machine {
    let (triple, processor, features) = if isa == Isa::Neon {
        ("aarch64-unknown-linux-gnu", "generic".into(), "+neon".into())
    } else {
        let (processor, mut features) = llvm.host_processor();
        if isa == Isa::Avx2 {
            features += ",-avx512f";
        }
        // A pause saves the general registers that every processor has.
        features += ",-egpr";
        ("x86_64-unknown-linux-gnu", processor, features)
    };
    Machine { triple, processor, features, passes: PASSES, product: Product::Object, assembly_name: "assembly" }
}
