//! Small routines, assembled by hand. The JVMs' own are tested in `crates/cli/tests/jvm`.

use crate::{Error, trace};
use std::io;
use sunda_ir::{MathFn, Trace};

const CODE: u64 = 0x1000;
const TABLE: u64 = 0x2000;
const RET: u8 = 0xC3;

/// For `x` from 2 to 2048: `x * first + second`, with a pair that the top four bits of its fraction choose. Otherwise `x + x`.
const WITH_TABLE: &[&[u8]] = &[
    &[0xC5, 0xF9, 0xC5, 0xC0, 0x03],                // vpextrw eax, xmm0, 3
    &[0x2D, 0x00, 0x40, 0x00, 0x00],                // sub eax, 0x4000
    &[0x3D, 0xA0, 0x00, 0x00, 0x00],                // cmp eax, 0xA0
    &[0x73, 0x18],                                  // jae to the movaps
    &[0x83, 0xE0, 0x0F],                            // and eax, 15
    &[0x01, 0xC0],                                  // add eax, eax
    &[0xF3, 0x0F, 0x6F, 0x0C, 0xC5, 0, 0x20, 0, 0], // movdqu xmm1, [rax * 8 + TABLE]
    &[0xF2, 0x0F, 0x59, 0xC1],                      // mulsd xmm0, xmm1
    &[0x66, 0x0F, 0x15, 0xC9],                      // unpckhpd xmm1, xmm1
    &[0xEB, 0x03],                                  // jmp over the movaps
    &[0x0F, 0x28, 0xC8],                            // movaps xmm1, xmm0
    &[0xF2, 0x0F, 0x58, 0xC1],                      // addsd xmm0, xmm1
    &[RET],
];

fn entry(nth: u64) -> f64 {
    (nth as f64 + 1.5).sqrt()
}

fn with_table(x: f64) -> f64 {
    let nth = (x.to_bits() >> 48) % 16;
    if (2.0..2048.0).contains(&x) { x * entry(2 * nth) + entry(2 * nth + 1) } else { x + x }
}

fn follow(code: &[u8], call: fn(f64) -> f64) -> Result<Trace, Error> {
    let read = |address: u64, page: &mut [u8]| {
        match address {
            CODE => page[..code.len()].copy_from_slice(code),
            TABLE => (0..).zip(page.chunks_mut(8)).for_each(|(nth, it)| it.copy_from_slice(&entry(nth).to_le_bytes())),
            _ => return Err(io::ErrorKind::NotFound.into()),
        }
        Ok(())
    };
    trace(MathFn::Log, CODE, &read, &|x, _| call(x))
}

#[test]
fn a_trace_gives_the_routines_bits_on_its_path_and_nothing_beside_it() {
    let trace = follow(&WITH_TABLE.concat(), with_table).unwrap();
    assert_eq!(trace.table.len(), 16 * 16, "just the entries that are used");
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let x = (random.f64() - 0.2) * 2f64.powi(random.i32(-3..15));
        assert_eq!(trace.evaluate([x, 0.0]), (2.0..2048.0).contains(&x).then(|| with_table(x)), "{x}");
    }
    assert_eq!(trace.evaluate([f64::NAN, 0.0]), None);
}

#[test]
fn a_trace_that_differs_from_the_routine_is_dropped() {
    let result = follow(&WITH_TABLE.concat(), |x| if x > 15.0 { with_table(x).next_up() } else { with_table(x) });
    assert!(matches!(result, Err(Error::Differs([x, _])) if x > 15.0), "{result:?}");
}

#[test]
fn what_the_model_does_not_know_is_refused() {
    let refusal = |code: &[u8]| follow(code, |x| x).unwrap_err().to_string();
    let unknown = "it has an instruction that is not understood, at 0x1000";
    assert_eq!(refusal(&[0xE8, 0, 0, 0, 0, RET]), unknown, "call");
    assert_eq!(refusal(&[0xC5, 0xFD, 0x58, 0xC0, RET]), unknown, "vaddpd on 256 bits");
    assert_eq!(refusal(&[0x66, 0x0F, 0x73, 0xF0, 64, RET]), unknown, "psllq by 64");
    assert_eq!(refusal(&[0xF2, 0x0F, 0x11, 0x04, 0x25, 0, 0x20, 0, 0, RET]), unknown, "movsd to the table");
    assert_eq!(refusal(&[0x73, 0x00, RET]), unknown, "jae with no comparison");
    assert_eq!(refusal(&[0xF2, 0x0F, 0x58, 0xC3, RET]), Error::Unset.to_string(), "addsd xmm0, xmm3");
    assert_eq!(refusal(&[0xEB, 0xFE]), Error::Size.to_string(), "jmp to itself");
    assert!(refusal(&[0xE9, 0, 0, 1, 0]).starts_with("its memory cannot be read"));
}
