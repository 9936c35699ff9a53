//! An installed JDK: its compiler, and its own classes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use sunda_bytecode::ClassFile;

const MODULES: [&str; 2] = ["java.base", "java.desktop"];
/// All of the JDK that the front end knows by name.
const EXTRACTED: &str = "regex:/java.base/.*,regex:/java.desktop/java/awt/image/.*";

pub struct Jdk {
    home: PathBuf,
    /// It has a folder of class files for each module.
    extracted: PathBuf,
}

fn target() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target")
}

/// In order. A missing folder has none.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Such as `17.0.15`.
fn version_at(home: &Path) -> Option<String> {
    let release = fs::read_to_string(home.join("release")).ok()?;
    let line = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="))?;
    Some(line.trim_matches('"').into())
}

/// Gives what it prints.
fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?} did not start: {error}"));
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into()
}

impl Jdk {
    /// The JDK of a release such as 17. Panics if the machine has none.
    pub fn of_release(release: u32) -> Jdk {
        let fetched = entries(&target().join("jdks")).into_iter().map(|prefix| prefix.join("lib/jvm"));
        let javac = which::which("javac").ok().and_then(|javac| javac.canonicalize().ok());
        let on_path = javac.and_then(|javac| Some(javac.parent()?.parent()?.to_path_buf()));
        let homes = entries(Path::new("/usr/lib/jvm")).into_iter().chain(fetched).chain(on_path);
        for home in homes.filter(|home| home.join("bin/javac").exists()) {
            let Some(version) = version_at(&home) else { continue };
            if version.split('.').next() == Some(&release.to_string()) {
                let jdk = Jdk { home, extracted: target().join("jdk-classes").join(version) };
                jdk.extract();
                return jdk;
            }
        }
        panic!("there is no JDK {release} in /usr/lib/jvm, in target/jdks or on the PATH");
    }

    /// Several tests may do this at once, so the folder gets its name only when it is complete.
    fn extract(&self) {
        if self.extracted.exists() {
            return;
        }
        let parent = self.extracted.parent().expect("it lies in the target folder");
        fs::create_dir_all(parent).expect("the target folder is writable");
        let partial = tempfile::tempdir_in(parent).expect("the target folder is writable");
        let mut jimage = Command::new(self.home.join("bin/jimage"));
        jimage.args(["extract", "--include", EXTRACTED, "--dir"]).arg(partial.path());
        succeed(jimage.arg(self.home.join("lib/modules")));
        if let Err(error) = fs::rename(partial.path(), &self.extracted) {
            assert!(self.extracted.exists(), "{} could not be made: {error}", self.extracted.display());
        }
    }

    pub(crate) fn modules(&self) -> impl Iterator<Item = PathBuf> {
        MODULES.iter().map(|module| self.extracted.join(module))
    }

    /// Those of all its modules, in the internal form.
    pub fn class_names(&self) -> Vec<String> {
        let listing =
            succeed(Command::new(self.home.join("bin/jimage")).arg("list").arg(self.home.join("lib/modules")));
        listing.lines().filter_map(|line| line.trim().strip_suffix(".class")).map(String::from).collect()
    }

    /// The name is in the internal form.
    pub fn class_file(&self, name: &str) -> Option<ClassFile> {
        read_class(self.modules(), name)
    }

    /// Compiles the sources into the folder `classes`, with line numbers.
    pub fn compile(&self, flags: &[&str], sources: &[PathBuf], classes: &Path) {
        succeed(Command::new(self.home.join("bin/javac")).args(flags).args(["-g", "-d"]).arg(classes).args(sources));
    }
}

pub(crate) fn read_class(folders: impl IntoIterator<Item = impl AsRef<Path>>, name: &str) -> Option<ClassFile> {
    let file = format!("{name}.class");
    let bytes = folders.into_iter().find_map(|folder| fs::read(folder.as_ref().join(&file)).ok())?;
    Some(ClassFile::parse(&bytes).unwrap_or_else(|error| panic!("{file}: {error}")))
}
