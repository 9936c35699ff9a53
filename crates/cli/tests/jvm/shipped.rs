//! What users install, and the examples that come with it. `./x test` makes the archive first.

use crate::harness::{offloaded, root, succeed};
use crate::user::Home;
use std::process::Command;
use std::sync::LazyLock;
use sunda_fuzz::machine::entries;

/// The tools only start and end, so that their best code is never needed.
const QUICK: &str = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

fn unpacked() -> Home {
    Home::with_archive("x86_64")
}

/// The examples fetch the jar from the repository that `./x dist` has made. Maven would keep that of an earlier build, which has
/// the same version.
fn repository() -> &'static str {
    static URL: LazyLock<String> = LazyLock::new(|| {
        _ = std::fs::remove_dir_all(std::env::home_dir().unwrap().join(".m2/repository/sunda"));
        format!("file://{}", root().join("target/repository").canonicalize().unwrap().display())
    });
    &URL
}

#[test]
fn the_archive_renders_the_picture_from_a_jar() {
    let home = unpacked();
    home.run("cat bin/THIRD-PARTY-LICENSES.txt").has(0, &["LLVM Exceptions", "GNU LESSER", "serde_json", "inkwell"]);
    home.run("sunda agent-path; sunda doctor").has(0, &["thé", "/bin/libsunda.so", "works here"]);
    home.run("javac -d classes bin/examples/Picture.java; jar cfe app.jar Picture -C classes .").has(0, &[]);
    home.run("sunda compare -- java -jar app.jar")
        .has(0, &["1 of 1 pipeline ran in kernels", "The output is the same."]);
    assert!(std::fs::read(home.path("picture.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_java_that_cannot_load_the_agent_runs_without_it() {
    let home = unpacked();
    home.write(
        "java.c",
        "int printf(const char *, ...); int main(int n, char **words) { printf(\"%d %s\", n, words[1]); return 5; }",
    );
    home.run("mkdir -p alpine/bin old; musl-gcc java.c -o alpine/bin/java").has(0, &[]);
    home.run("sunda run --report r.json -- alpine/bin/java x")
        .has(5, &["2 x", "built for musl", "running without Sunda"]);
    home.run("sunda explain r.json").has(0, &["Sunda stood down: this JDK is built for musl"]);
    home.run("JAVA_HOME=alpine sunda run -- sh -c 'echo [$JAVA_TOOL_OPTIONS]'").has(0, &["[]", "built for musl"]);
    home.run("sunda doctor alpine/bin/java").has(1, &["musl", "cure: use a HotSpot"]);

    // This glibc's loader does not find the machine's libgcc_s.
    let link = "gcc java.c -o old/java --sysroot=\"$SUNDA_SYSROOT\" -B\"$SUNDA_SYSROOT/usr/lib64\" -L\"$SUNDA_SYSROOT/lib64\" \
                -Wl,-rpath,\"$SUNDA_SYSROOT/lib64\",--dynamic-linker,\"$SUNDA_SYSROOT/lib64/ld-linux-x86-64.so.2\"";
    home.run(&format!("{link}; sunda run -- old/java x")).has(5, &["2 x", "the loader says", "running without Sunda"]);
}

#[test]
#[ignore = "./x matrix runs it"]
fn cargo_installs_the_agent_too() {
    let home = Home::new();
    let commit = "mkdir source; cp -R \"$ROOT\"/{.cargo,Cargo.*,crates,xtask} source; cd source; git init -q; git add .; \
                  git -c user.name=test -c user.email=test commit -qm source";
    home.run_with(commit, &[("ROOT", root().as_ref())]).has(0, &[]);
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["install", "--locked", "--debug", "--config", "profile.dev.debug=false", "sunda", "--git"]);
    cargo.arg(format!("file://{}", home.path("source").display())).arg("--root").arg(home.path(""));
    cargo.arg("--target-dir").arg(home.path("target")).current_dir(home.path(""));
    ["SUNDA_AGENT_LIES_BESIDE", "SUNDA_SYSROOT", "SUNDA_STATIC_LIBRARIES"]
        .iter()
        .for_each(|name| _ = cargo.env_remove(name));
    succeed(&mut cargo);
    assert_eq!(home.run("rm -rf source target; ls bin").printed, "sunda\nsunda-compiler\n");
    home.run("sunda agent-path --library; sunda doctor").has(0, &["/data/sunda/", "a kernel gave Java's result"]);
}

#[test]
fn the_maven_project_runs_its_test_and_its_benchmark_in_kernels() {
    let home = unpacked();
    let run = |line: &str| home.run_with(&format!("cd bin/examples/maven; {line}"), &[("MAVEN_OPTS", QUICK.as_ref())]);
    run(&format!(
        "mvn --quiet --batch-mode -Dsunda.repository={} -Dsunda.options=eager,report=reports/ package",
        repository()
    ))
    .has(0, &[]);
    run("sunda explain reports/ --require Nearest.java").has(0, &["ran in a kernel"]);
    run("sunda run --eager --no-loops --report jmh.json -- java -jar target/benchmarks.jar -wi 0 -i 1")
        .has(0, &["ms/op"]);
    run("sunda explain jmh-*.json --require Nearest.java; sunda explain jmh.json").has(0, &["ran no parallel stream"]);
}

#[test]
#[ignore = "./x matrix runs it"]
fn the_gradle_project_runs_in_kernels() {
    let home = unpacked();
    let line = format!(
        "cd bin/examples/gradle; \"$GRADLE\" --no-daemon --quiet --gradle-user-home home run -PsundaRepository={} \
         -PsundaOptions=eager,report=reports/; sunda explain reports/ --require Galaxy.java",
        repository()
    );
    home.run_with(&line, &[("GRADLE", root().join("target/gradle/bin/gradle").as_ref())]).has(0, &["ran in a kernel"]);
}

#[test]
#[ignore = "./x matrix runs it"]
fn sparks_executors_start_sunda_from_the_jar_that_they_are_sent() {
    let home = unpacked();
    let build = format!("cd bin/examples/spark; mvn --quiet --batch-mode -Dsunda.repository={} package", repository());
    home.run_with(&build, &[("MAVEN_OPTS", QUICK.as_ref())]).has(0, &[]);
    let run = |arguments: &str| {
        let line = format!("bin/examples/spark/run --conf spark.pricing.paths=20000 {arguments}");
        home.run_with(&line, &[("JAVA_TOOL_OPTIONS", QUICK.as_ref())]).has(0, &["strike 130"]).printed
    };
    let plain = run("--master 'local[1]'");
    let flags = "--conf spark.plugins=example.SundaPlugin --conf \"spark.sunda.options=eager,report=$PWD/reports/\"";
    assert_eq!(run(flags), plain);
    let reports = Vec::from_iter(entries(home.path("reports")).iter().map(|file| home.report(file)));
    assert_eq!(reports.len(), 2);
    for report in reports {
        let is_executor = report["jvm"]["program"].as_str().unwrap().ends_with("ExecutorBackend");
        assert!(is_executor && offloaded(&report, "cpu") == 1, "{report:#}");
    }
}
