//! Reads the agent's own sources, to check which files import which.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use syn::visit::Visit;

/// Its path from the crate's root.
type Module = Vec<String>;

/// Gathers the paths that start with `crate` or `super`, in `use` items and in code.
#[derive(Default)]
struct Paths(Vec<Vec<String>>);

impl Paths {
    fn add_tree(&mut self, prefix: &[String], tree: &syn::UseTree) {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        match tree {
            syn::UseTree::Path(path) => self.add_tree(&with(&path.ident), &path.tree),
            syn::UseTree::Name(name) => self.0.push(with(&name.ident)),
            syn::UseTree::Rename(rename) => self.0.push(with(&rename.ident)),
            syn::UseTree::Glob(_) => self.0.push(prefix.to_vec()),
            syn::UseTree::Group(group) => group.items.iter().for_each(|tree| self.add_tree(prefix, tree)),
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_tree(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.0.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    /// A module inside a file is its tests.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
}

fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut paths_of = BTreeMap::new();
    for file in walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path()) {
        if file.is_file() {
            let parts = file.strip_prefix(&root).unwrap().with_extension("");
            let names = parts.iter().map(|part| part.to_str().unwrap().to_owned());
            let module: Module = names.filter(|name| name != "mod" && name != "lib").collect();
            let mut paths = Paths::default();
            paths.visit_file(&syn::parse_file(&std::fs::read_to_string(file).unwrap()).unwrap());
            paths_of.insert(module, paths.0);
        }
    }
    let resolve = |from: &Module, path: &[String]| {
        let supers = path.iter().take_while(|name| *name == "super").count();
        let whole = match path.first()?.as_str() {
            "crate" => path[1..].to_vec(),
            _ => [&from[..from.len() - supers], &path[supers..]].concat(),
        };
        let lengths = (0..=whole.len()).rev();
        lengths.map(|length| whole[..length].to_vec()).find(|module| paths_of.contains_key(module))
    };
    let imports_of = |(module, paths): (&Module, &Vec<Vec<String>>)| {
        let others = paths.iter().filter_map(|path| resolve(module, path)).filter(|other| other != module);
        (module.clone(), others.collect())
    };
    paths_of.iter().map(imports_of).collect()
}

#[test]
fn no_files_import_each_other() {
    let mut left = imports();
    assert!(left.values().map(BTreeSet::len).sum::<usize>() > left.len(), "few imports were found: {left:?}");
    while let Some(bottom) = left.keys().find(|module| left[*module].iter().all(|it| !left.contains_key(it))).cloned() {
        left.remove(&bottom);
    }
    assert!(left.is_empty(), "these are in a circle, or import one: {:?}", left.keys());
}

#[test]
fn the_core_knows_neither_streams_nor_hooks_nor_the_report() {
    let is_in = |module: &Module, folder: &str| module.first().is_some_and(|first| first == folder);
    let core = Vec::from_iter(imports().into_iter().filter(|(module, _)| is_in(module, "regions")));
    assert!(!core.is_empty());
    for (module, imported) in core {
        assert!(
            !imported.iter().any(|it| ["streams", "loops", "report"].iter().any(|folder| is_in(it, folder))),
            "{module:?}: {imported:?}"
        );
    }
}
