//! Finds out what a device computes exactly as Java does. What it says of itself is not enough.

use crate::runtime::{Runtime, failed};
use opencl3::memory::ClMem;
use opencl3::types::CL_BLOCKING;
use sunda_ir::eval::{binary, convert, evaluate, unary};
use sunda_ir::{BinaryOp, Kind, Op, UnaryOp};
use sunda_opencl::protocol::{Abilities, Answer, ENTRY};

const CASES: usize = 4096;
/// A case has three operands, and then these results. The last two are for floats a matter of their own.
const RESULTS: [&str; 6] =
    ["x * y - z", "x + y", "fma(x, y, z)", "(T)as_long(words[0] * words[1])", "x / y", "sqrt(fabs(x))"];
const WORDS: usize = 3 + RESULTS.len();

pub fn abilities(runtime: &mut Runtime) -> Abilities {
    runtime.is_wary = !joins_rightly(runtime);
    let extensions = runtime.device.extensions().unwrap_or_default();
    let has = |name: &str| extensions.split(' ').any(|extension| extension == name);
    let [sums @ .., quotient, root] = exact_results(runtime, Kind::F32).unwrap_or_default();
    Abilities {
        joins: !runtime.is_wary || joins_rightly(runtime),
        floats: !sums.contains(&false),
        division_of_floats: quotient && root,
        doubles: has("cl_khr_fp64") && exact_results(runtime, Kind::F64).is_ok_and(|all| !all.contains(&false)),
        atomics_on_longs: has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
    }
}

/// Whether items that have taken different ways round a loop keep their own values.
fn joins_rightly(runtime: &Runtime) -> bool {
    let mut words = Vec::from_iter(0..=2 * CASES as u32);
    words[2 * CASES] = 5;
    run(runtime, include_str!("joins.cl"), bytemuck::cast_slice_mut(&mut words)).is_ok()
        && (0..CASES).all(|item| words[item] == u32::from(item % 4 == 0))
}

/// For each of the results, whether it is Java's in all cases.
fn exact_results(runtime: &Runtime, kind: Kind) -> Answer<[bool; RESULTS.len()]> {
    let mut cases = cases(kind);
    run(runtime, &source(kind), bytemuck::cast_slice_mut(&mut cases))?;
    Ok(judge(kind, &cases))
}

/// With an item for each case.
fn run(runtime: &Runtime, source: &str, bytes: &mut [u8]) -> Answer<()> {
    let (kernel, mut buffer, queue) = (runtime.build(source)?, runtime.allocate(bytes.len())?, &runtime.queue);
    // SAFETY: the kernel takes one buffer, in which each item has its case. Both copies end before they return.
    unsafe {
        queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, bytes, &[]).map_err(failed("clEnqueueWriteBuffer"))?;
        kernel.set_arg(0, &buffer.get()).map_err(failed("clSetKernelArg"))?;
        let launched = queue.enqueue_nd_range_kernel(kernel.get(), 1, std::ptr::null(), &CASES, std::ptr::null(), &[]);
        launched.map_err(failed("clEnqueueNDRangeKernel"))?;
        queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, bytes, &[]).map_err(failed("clEnqueueReadBuffer")).map(drop)
    }
}

fn source(kind: Kind) -> String {
    let (extension, ty, bits) = match kind {
        Kind::F32 => ("", "float", "uint"),
        _ => ("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n", "double", "ulong"),
    };
    let stores: String =
        (3..).zip(RESULTS).map(|(nth, result)| format!("  words[{nth}] = as_{bits}({result});\n")).collect();
    format!(
        "#pragma OPENCL FP_CONTRACT OFF\n{extension}typedef {ty} T;\n\
         kernel void {ENTRY}(global ulong *cases) {{\n\
           global ulong *words = cases + {WORDS} * get_global_id(0);\n\
           T x = as_{ty}(({bits})words[0]), y = as_{ty}(({bits})words[1]), z = as_{ty}(({bits})words[2]);\n\
         {stores}}}\n"
    )
}

/// Ordinary numbers, and in every fourth case a tiny one, with a product that nearly cancels against the third operand.
fn cases(kind: Kind) -> Vec<[u64; WORDS]> {
    let mut random = fastrand::Rng::with_seed(1);
    let least_normal = if kind == Kind::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
    let mut case = |nth: usize| {
        let scales = [
            if nth.is_multiple_of(4) { least_normal } else { 1.0 },
            if nth.is_multiple_of(8) { least_normal } else { 3.0 },
        ];
        let [x, y] = scales.map(|scale| convert(Kind::F64, kind, ((random.f64() - 0.3) * 2.0 * scale).to_bits()));
        let mut words = [0; WORDS];
        words[..3].copy_from_slice(&[x, y, binary(BinaryOp::Mul, kind, x, y)]);
        words
    };
    (0..CASES).map(&mut case).collect()
}

fn right_results(kind: Kind, &[x, y, z, ..]: &[u64; WORDS]) -> [u64; RESULTS.len()] {
    [
        binary(BinaryOp::Sub, kind, binary(BinaryOp::Mul, kind, x, y), z),
        binary(BinaryOp::Add, kind, x, y),
        evaluate(Op::Fma, kind, &[x, y, z]).expect("it is arithmetic"),
        convert(Kind::I64, kind, x.wrapping_mul(y)),
        binary(BinaryOp::Div, kind, x, y),
        unary(UnaryOp::Sqrt, kind, unary(UnaryOp::Abs, kind, x)),
    ]
}

fn judge(kind: Kind, cases: &[[u64; WORDS]]) -> [bool; RESULTS.len()] {
    std::array::from_fn(|nth| cases.iter().all(|case| case[3 + nth] == right_results(kind, case)[nth]))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the probe says of a device that gives the right results but for one.
    fn with_fault(nth: usize, wrong: impl Fn([f32; 3]) -> f32) -> [bool; RESULTS.len()] {
        let mut cases = cases(Kind::F32);
        for case in &mut cases {
            let right = right_results(Kind::F32, case);
            case[3..].copy_from_slice(&right);
            case[3 + nth] = wrong([0, 1, 2].map(|nth| f32::from_bits(case[nth] as u32))).to_bits().into();
        }
        judge(Kind::F32, &cases)
    }

    #[test]
    fn the_usual_shortcuts_of_gpus_are_found() {
        assert_eq!(with_fault(1, |[x, y, _]| x + y), [true; RESULTS.len()]);
        assert!(!with_fault(0, |[x, y, z]| x.mul_add(y, -z))[0], "contraction");
        assert!(!with_fault(1, |[x, y, _]| if (x + y).is_subnormal() { 0.0 } else { x + y })[1], "no denormals");
        assert!(!with_fault(4, |[x, y, _]| x * (1.0 / y))[4], "division by a reciprocal");
        assert!(!with_fault(5, |[x, ..]| x.abs() * (1.0 / x.abs().sqrt()))[5], "a root by its reciprocal");
    }
}
