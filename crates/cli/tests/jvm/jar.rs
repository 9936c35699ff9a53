//! `sunda.jar`, as an agent and as the command.

use crate::harness::{JDKS, loops, offloaded};
use crate::user::{Home, Said};
use std::fs;

/// Asserts that `Server` has printed what it does without Sunda, and that there is one line with the cause.
#[track_caller]
fn assert_ran_without(home: &Home, said: Said, cause: &str) {
    let said = said.has(0, &[cause, "running without Sunda"]);
    assert_eq!((said.printed, said.errors.lines().count()), (home.run("java Server").printed, 1), "{}", said.errors);
}

#[test]
fn on_each_jdk_it_runs_streams_and_loops_and_prints_nothing() {
    let home = Home::with_jar();
    let plain = home.run("java Switched").printed;
    for java in JDKS.values() {
        let said =
            home.run_with("\"$JAVA\" -javaagent:sunda.jar=eager,report=r.json Switched", &[("JAVA", java.as_ref())]);
        assert_eq!((said.status, &said.printed, &*said.errors), (0, &plain, ""));
        let report = home.report("r.json");
        assert!(offloaded(&report, "cpu") == 1 && loops(&report)[0]["device"] == "cpu", "{report:#}");
    }
    home.run("java -jar sunda.jar explain r.json").has(0, &["Switched.java:11"]);
    home.run("java -jar sunda.jar explain r.json --require Other.java").has(1, &[]);
    home.run("java --limit-modules java.base -jar sunda.jar doctor").has(0, &["works here"]);
}

#[test]
fn many_jvms_unpack_it_once_into_a_private_folder() {
    let home = Home::with_jar();
    let many = "for n in 1 2 3 4 5 6; do java -javaagent:sunda.jar=eager,no-loops,report=$n.json Server & done; wait";
    let said = home.run(many).has(0, &[]);
    assert_eq!((said.printed, &*said.errors), (home.run("java Server").printed.repeat(6), ""));
    assert!((1..=6).all(|n| offloaded(&home.report(format!("{n}.json")), "cpu") == 1));
    let list = "stat -c '%a %i %n' data/sunda/* data/sunda/*/*";
    let files = home.run(list).printed;
    assert_eq!(Vec::from_iter(files.lines().map(|line| &line[..3])), ["700", "500", "500", "500", "500", "500"]);
    assert_eq!(home.run(&format!("java -javaagent:sunda.jar Server >/dev/null; {list}")).printed, files);

    // A damaged file is replaced, also while another JVM holds the lock and does not go on.
    home.write(
        "Holder.java",
        "class Holder { public static void main(String[] args) throws Exception {
            new java.io.RandomAccessFile(args[0], \"rw\").getChannel().lock();
            System.out.println();
            System.in.read();
        } }",
    );
    let _holder = home.start("java Holder.java data/sunda/*/.lock");
    let damage = "library=$(echo data/sunda/*/libsunda.so); chmod u+w $library; \
                  dd if=/dev/zero of=$library bs=4096 seek=300 count=600 conv=notrunc; chmod a-x data/sunda/*/sunda-compiler";
    home.run(&format!("{damage}; java -javaagent:sunda.jar=eager,no-loops,cache=off,report=r.json Server")).has(0, &[]);
    assert_eq!(offloaded(&home.report("r.json"), "cpu"), 1);

    // A folder that others can write is passed over.
    home.run(
        "chmod 777 data/sunda; mkdir tmp; java -Djava.io.tmpdir=\"$PWD/tmp\" -javaagent:sunda.jar Server; ls tmp/*/*",
    )
    .has(0, &["libsunda.so"]);
}

#[test]
fn whatever_stops_it_gets_one_line_and_the_program_runs() {
    let home = Home::with_jar();
    let cases = [
        ("XDG_DATA_HOME=/proc java -Djava.io.tmpdir=/proc -javaagent:sunda.jar Server", "nowhere to unpack"),
        ("java -Dos.arch=riscv64 -javaagent:sunda.jar Server", "this is Linux on riscv64"),
        ("java -javaagent:sunda.jar=eagre Server", "eagre"),
    ];
    for (line, cause) in cases {
        assert_ran_without(&home, home.run(line), cause);
    }
    let (mut bytes, name) = (fs::read(home.path("sunda.jar")).unwrap(), b"linux-x86_64/libsunda.so");
    let entry = bytes.windows(name.len()).position(|window| window == name).unwrap();
    bytes[entry + 100_000] ^= 1;
    home.write("damaged.jar", bytes);
    assert_ran_without(&home, home.run("rm -rf data; java -javaagent:damaged.jar Server"), "damaged.jar is damaged");
}

#[test]
fn beside_the_library_or_twice_there_is_one_sunda() {
    let home = Home::with_jar();
    for line in [
        "sunda run --eager --no-loops --report r.json -- java -javaagent:sunda.jar Server",
        "java -javaagent:sunda.jar=eager,no-loops,report=r.json -javaagent:sunda.jar Server",
    ] {
        assert_eq!(home.run(line).has(0, &["this JVM has Sunda already"]).printed, home.run("java Server").printed);
        assert_eq!(offloaded(&home.report("r.json"), "cpu"), 1);
    }
}

#[test]
fn a_security_manager_need_trust_only_the_jar() {
    let home = Home::with_jar();
    home.write("policy", "grant codeBase \"file:${user.dir}/sunda.jar\" { permission java.security.AllPermission; };");
    let line =
        "\"$JAVA\" -Djava.security.manager -Djava.security.policy=policy -javaagent:sunda.jar=report=r.json Server";
    let said = home.run_with(line, &[("JAVA", JDKS[&17].as_ref())]).has(0, &[]);
    assert!(!said.errors.contains("sunda:") && home.report("r.json")["format"] == 1, "{}", said.errors);
}

#[test]
fn a_program_can_start_it() {
    let home = Home::with_jar();
    home.write(
        "Late.java",
        "class Late { public static void main(String[] args) throws Exception {
            java.util.stream.IntStream.range(0, 9).parallel().sum();
            sunda.Sunda.start(\"bogus\");
            sunda.Sunda.start(\"eager,no-loops,report=r.json\");
            Server.main(args);
        } }",
    );
    let said = home.run("export CLASSPATH=$CLASSPATH:sunda.jar:.; javac Late.java; java Late").has(0, &[]);
    assert_eq!(said.printed, home.run("java Server").printed);
    assert_eq!(offloaded(&home.report("r.json"), "cpu"), 1);
}
