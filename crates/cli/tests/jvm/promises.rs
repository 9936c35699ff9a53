//! The rules of the JVM that lanes could break, what drops out where a probe fails, and JVMs that are hard to start in.

use crate::harness::{CLASSES, JDKS, Setup, newest, offloaded, succeed};
use crate::user::Home;
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::{env, fs, io};

const EAGER: [&str; 1] = ["--eager"];

#[test]
fn programs_keep_their_meaning() {
    JDKS.keys().for_each(|&jdk| Setup { jdk, jvm: &[], sunda: &EAGER, env: &[] }.check(&["promises"]));
}

#[test]
fn nested_streams_get_as_deep_as_in_java() {
    for &jdk in JDKS.keys() {
        let plain = succeed(Command::new(&JDKS[&jdk]).args(["-Xint", "-cp"]).arg(&*CLASSES).arg("NestedDepth"));
        let (ours, _) = Setup { jdk, jvm: &["-Xint"], sunda: &[], env: &[] }.run(&CLASSES, "NestedDepth");
        let [plain, ours] = [plain, ours].map(|depth| depth.trim().parse::<u32>().unwrap());
        // The outermost stream goes by way of the agent.
        assert!(ours + 10 >= plain, "{ours} levels and not {plain} on JDK {jdk}");
    }
}

#[test]
fn each_probe_passes() {
    for &jdk in JDKS.keys() {
        for collector in ["-XX:+UseG1GC", "-XX:+UseParallelGC", "-XX:+UseSerialGC", "-XX:+UseZGC"] {
            let report = Setup { jdk, jvm: &[collector], sunda: &EAGER, env: &[] }.compare(&CLASSES, "DollarName");
            for (capability, why) in report["without"].as_object().unwrap() {
                let says = |words| why.as_str().unwrap().contains(words);
                // From JDK 27 on, HotSpot does not say where its profiles lie.
                let is_hidden = jdk >= 27 && capability == "profile" && says("does not export");
                assert!(is_hidden || (jdk > 27 && says("no probe can show")), "{report:#}");
            }
        }
    }
}

#[test]
fn a_capability_drops_out_alone() {
    let without = |capability, class| {
        let sunda = ["--eager", "--without", capability];
        let report = Setup { jdk: newest(), jvm: &[], sunda: &sunda, env: &[] }.compare(&CLASSES, class);
        assert!(report["without"][capability].is_string(), "{report:#}");
        offloaded(&report, "cpu")
    };
    assert_eq!(without("allocation", "OldToYoung"), 2);
    assert_eq!(without("card-marks", "OldToYoung"), 2);
    assert_eq!(without("call-sites", "Lambdas"), 0);
    assert_eq!(without("call-sites", "DollarName"), 1);
    assert_eq!(without("interpreter", "WholeTraces"), 0);
    assert_eq!(without("interpreter", "DollarName"), 1);

    // Here the probe itself fails.
    let report = Setup { jdk: newest(), jvm: &["-XX:-UseTLAB"], sunda: &EAGER, env: &[] }.compare(&CLASSES, "Escaping");
    let says_why = report["without"]["allocation"].as_str().is_some_and(|why| why.contains("new objects"));
    assert!(says_why && offloaded(&report, "cpu") > 0, "{report:#}");
}

#[test]
fn a_fault_that_the_hook_survives_is_in_the_report() {
    let opens = ["--add-opens=java.base/java.util.stream=ALL-UNNAMED"];
    let (printed, report) = Setup { jdk: newest(), jvm: &opens, sunda: &EAGER, env: &[] }.run(&CLASSES, "BrokenHook");
    assert_eq!(printed, "499500\n999000\n");
    assert!(report["faults"][0].as_str().is_some_and(|fault| fault.contains("NullPointerException")), "{report:#}");
}

#[test]
fn a_jvm_that_writes_an_archive_starts_without_the_agent() {
    let home = Home::new();
    home.run("cp $CLASSPATH/DollarName*.class . && jar cf app.jar *.class").has(0, &[]);
    for (jdk, java) in &*JDKS {
        home.write("flags", "-XX:ArchiveClassesAtExit=from-file.jsa");
        // No flag stands in the script as the JVM gets it.
        home.write(
            "start",
            format!("a=Arch; exec '{}' -XX:${{a}}iveClassesAtExit=from-script.jsa \"$@\"", java.display()),
        );
        let java = format!("'{}'", java.display());
        let made = format!("{java} -XX:+AutoCreateSharedArchive -XX:SharedArchiveFile=made.jsa");
        let mut cases = vec![
            (format!("{java} -XX:ArchiveClassesAtExit=direct.jsa"), "direct.jsa"),
            (format!("{java} @flags"), "from-file.jsa"),
            ("sh start".into(), "from-script.jsa"),
        ];
        cases.extend((*jdk > 17).then(|| (made.clone(), "made.jsa")));
        cases.extend((*jdk >= 25).then(|| (format!("{java} -XX:AOTCacheOutput=app.aot"), "app.aot")));
        let run = |start: &str| {
            home.run(&format!("sunda run --eager --report report.json -- {start} -cp app.jar DollarName"))
        };
        let plain = home.run(&format!("rm -f *.jsa *.aot; {java} -cp app.jar DollarName")).printed;
        for (start, archive) in cases {
            let said = run(&start).has(0, &[&plain]);
            let ours = Vec::from_iter(said.errors.lines().filter(|line| line.starts_with("sunda: ")));
            assert!(matches!(ours[..], [line] if line.contains("archive of classes")), "{start}: {said:?}");
            assert!(home.path(archive).exists(), "{start} has written no archive");
        }
        if *jdk > 17 {
            assert_eq!(run(&made).has(0, &[&plain]).errors, "");
            assert_eq!(offloaded(&home.report("report.json"), "cpu"), 1, "once the archive is there");
        }
    }
}

#[test]
fn a_script_leaves_the_jvms_properties_as_they_were() {
    let (home, line) =
        (Home::new(), "sh -c 'java -XshowSettings:properties -version 2>&1' | grep -A1 'sun.boot.library.path ='");
    assert_eq!(home.run(&format!("sunda run -- {line}")).printed, home.run(line).has(0, &["/lib"]).printed);
}

#[test]
fn the_compiler_holds_none_of_the_jvms_files_where_close_range_is_missing() {
    let (missing, architecture) = (SeccompAction::Errno(libc::ENOSYS as u32), env::consts::ARCH.try_into().unwrap());
    let rules = [(libc::SYS_close_range, Vec::new())].into();
    let filter: BpfProgram =
        SeccompFilter::new(rules, SeccompAction::Allow, missing, architecture).unwrap().try_into().unwrap();
    // The shell stands for the JVM, and the pipe for what that has open.
    let mut shell = Command::new("bash");
    shell.args(["-c", "exec \"$0\" 700<&0", env!("CARGO_BIN_EXE_sunda-compiler")]).stdin(Stdio::piped());
    // SAFETY: it makes two system calls.
    unsafe { shell.pre_exec(move || seccompiler::apply_filter(&filter).map_err(io::Error::other)) };
    let mut compiler = shell.spawn().unwrap();
    let is_closed = (0..6000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        let program = fs::read_link(format!("/proc/{}/exe", compiler.id())).unwrap();
        program.ends_with("sunda-compiler") && fs::read_link(format!("/proc/{}/fd/700", compiler.id())).is_err()
    });
    drop(compiler.stdin.take());
    assert!(compiler.wait().unwrap().success() && is_closed);
}
