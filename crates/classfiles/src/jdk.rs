//! An installed JDK: its compiler, and its own classes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use sunda_bytecode::ClassFile;
use sunda_jdks::{INSTALLED, root, version_at};

const MODULES: [&str; 2] = ["java.base", "java.desktop"];
/// All of the JDK that the front end knows by name.
const EXTRACTED: &str = "regex:/java.base/.*,regex:/java.desktop/java/awt/image/.*";

pub struct Jdk {
    home: PathBuf,
    /// It has a folder of class files for each module.
    extracted: PathBuf,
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
        let home = INSTALLED[&release].ancestors().nth(2).expect("java lies in the folder bin");
        let version = version_at(home).expect("it was found by its version");
        let jdk = Jdk { home: home.into(), extracted: root().join("target/jdk-classes").join(version) };
        jdk.extract();
        jdk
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
