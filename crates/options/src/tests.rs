use super::*;
use std::ffi::OsStr;

fn parse(text: &str) -> Options {
    Options::parse(text.as_bytes()).unwrap()
}

#[test]
fn any_file_name_survives_the_trip_to_the_agent() {
    let report = Some(OsStr::from_bytes(b" a,b=%2C \"\xc3\xa9\xff.json ").into());
    let cache = CachePlace::Folder("./off".into());
    let options = Options { report, cache, ..parse("device=cpu,eager,lanes=8,owner=7,exclude=a.B:é,summary,dump=d") };
    assert_eq!(parse(&options.to_string()), options);
    assert!(!options.to_string().contains([' ', '"']));
}

#[test]
fn letter_case_spaces_and_the_form_mean_nothing() {
    let plain = parse("device=cpu,math=ulp,eager,cache=off,lanes=8,report=My%20File");
    assert_eq!(parse(" Device = CPU , math=Ulp ,, EAGER, cache= Off, lanes= 8, report= My File "), plain);
    assert_eq!(parse(" --device ' CPU' --math=ulp --eager --cache OFF --lanes 8 --report 'My File'"), plain);
}

#[test]
fn later_options_win_and_their_lists_replace_earlier_ones() {
    let both = parse("device=off,math=ulp,include=a,exclude=b").with_text(b"device=cpu,include=c,include=d.*").unwrap();
    assert_eq!(both, parse("device=cpu,math=ulp,include=c:d,exclude=b"));
}

#[test]
fn a_scope_holds_what_lies_inside_it() {
    let scopes = parse("include=com.acme.*:org.Solver").include;
    let classes = ["com.acme.a.B", "com.acmes.B", "org.solver", "org.Solver$$Lambda.0x1", "org.Solver2"];
    assert_eq!(classes.map(|class| scopes.holding(class).is_some()), [true, false, true, true, false]);
}

#[test]
fn errors_name_the_cause_and_the_choices() {
    let error = |text: &str| Options::parse(text.as_bytes()).and_then(|it| it.check()).unwrap_err().to_string();
    assert!(error("eager,quick").starts_with("unknown option \"quick\"; the options are device,"));
    assert!(error("devcie=cpu").starts_with("unknown option \"devcie\"; did you mean device? the options"));
    assert_eq!(
        error("device=cdua"),
        "device cannot be \"cdua\"; did you mean cuda? it takes auto, cpu, cuda, opencl, hsail, off"
    );
    assert_eq!(error("lanes=3"), "lanes cannot be \"3\"; it takes 4, 8, 16, 32 or 64");
    assert_eq!(error("isa=neon"), "isa cannot be \"neon\"; it takes avx2 or avx512 here");
    assert_eq!(error("report"), "report cannot be \"\"; it takes a file");
    assert_eq!(error("--report 'a"), "a quote is not closed");
    assert!(error("exclude=com/acme").contains("such as com.acme"));
}

#[test]
fn every_name_is_an_option() {
    assert!(NAMES.iter().all(|name| !matches!(Options::parse(name.as_bytes()), Err(OptionsError::Unknown(_)))));
}

#[test]
fn classes_are_named_as_in_source_code_or_by_their_files() {
    let scopes = parse("exclude=a.Outer.Inner,b.Solver.java,org.java,summary").exclude;
    assert_eq!(scopes.0, ["a.Outer.Inner", "b.Solver", "org.java"]);
    assert_eq!(["a.Outer$Inner$1", "a.Outer"].map(|class| scopes.holding(class).is_some()), [true, false]);
}
