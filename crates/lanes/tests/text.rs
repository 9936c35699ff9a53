//! The corners of the text form. `files.rs` sends whole kernels through it.

use sunda_lanes::text::parse;

#[test]
fn constants_keep_their_bits() {
    for constant in ["f32/-0.0", "f32/1e-45", "f32/0xffc00001", "f64/-inf", "f64/0x7ff0000000000001", "i32/-7", "ref/0"]
    {
        let kind = constant.split('/').next().unwrap();
        let text = format!("lanes 4\nframe 0 0 0\nblock0:\n  u0: {kind} = copy {constant}\n  return\n");
        assert_eq!(parse(&text).unwrap().to_string(), text);
    }
}

#[test]
fn a_block_that_nothing_leads_to_is_kept() {
    let text = "lanes 4\nframe 0 0 0\nblock0:\n  jump block2\nblock2:\n  return\nblock1:\n  fence\n  jump block1\n";
    assert_eq!(parse(text).unwrap().to_string(), text);
}

#[test]
fn errors_name_their_lines() {
    let faults = [
        ("u0: i32 = frob u0", "unexpected `frob`"),
        ("u0: i32 = copy u1", "nothing assigns `u1`"),
        ("u0: i32 = copy v0", "nothing assigns `v0`"),
        ("u0: i32 v0: i32 = clear", "`v0` is assigned elsewhere as something else"),
        ("u0 u1: i32 = arg 0", "`arg` has one result"),
        ("u0 = arg 0", "expected `:` and a kind"),
        ("u99999999999: i32 = arg 0", "`u99999999999` is no variable"),
        ("u0: i32 = arg", "the line ends too soon"),
        ("u0: i32 = arg 0 1", "unexpected `1`"),
        ("u0: ref = read ref 0 9 [u0 if u0", "expected `]`"),
        ("poll pause 1 $d0=ref/0", "a pause has only stack slots"),
        ("block1:", "block0 has no end"),
    ];
    for (line, problem) in faults {
        let error = parse(&format!("lanes 4\nblock0:\n{line} ; a comment\nreturn")).unwrap_err();
        assert_eq!(error.to_string(), format!("line 3: {problem}"));
    }
}
