//! Imports go one way, between the parts of `src` and between its files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use syn::{Item, UseTree, visit::Visit};

/// Each part may import only those of a lower rank, and itself.
const RANKS: [(&str, u32); 7] =
    [("llvm", 0), ("vector", 1), ("loops", 2), ("columns", 2), ("chains", 2), ("pass", 3), ("tool", 4)];

/// A module or an item, by its path from the crate's root.
type Name = Vec<String>;

/// Every path in a file, from its `use` declarations and its code, leaving out its tests.
#[derive(Default)]
struct Paths {
    used: Vec<Name>,
    spelled: Vec<Name>,
}

fn flatten(tree: &UseTree, prefix: &[String], out: &mut Vec<Name>) {
    let with = |ident: &syn::Ident| [prefix, &[ident.to_string()]].concat();
    match tree {
        UseTree::Path(path) => flatten(&path.tree, &with(&path.ident), out),
        UseTree::Name(syn::UseName { ident }) | UseTree::Rename(syn::UseRename { ident, .. }) => out.push(with(ident)),
        UseTree::Glob(_) => out.push(prefix.to_vec()),
        UseTree::Group(group) => group.items.iter().for_each(|tree| flatten(tree, prefix, out)),
    }
}

impl Visit<'_> for Paths {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Use(declaration) => flatten(&declaration.tree, &[], &mut self.used),
            Item::Mod(_) => {}
            _ => syn::visit::visit_item(self, item),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.spelled.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

fn read_modules(folder: &Path, name: &[String], modules: &mut BTreeMap<Name, Paths>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let stem = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let own = if stem == "mod" { name.to_vec() } else { [name, &[stem]].concat() };
        if path.is_dir() {
            read_modules(&path, &own, modules);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let mut paths = Paths::default();
            paths.visit_file(&syn::parse_file(&fs::read_to_string(&path).unwrap()).unwrap());
            modules.insert(own, paths);
        }
    }
}

/// The file that defines what `path` names in the module `from`, following re-exports.
fn resolve(modules: &BTreeMap<Name, Paths>, from: &Name, path: &[String]) -> Option<Name> {
    let mut at = match path[0].as_str() {
        "crate" | "argvec" => Vec::new(),
        "super" => from[..from.len() - 1].to_vec(),
        first => Some([&from[..], &[first.to_owned()]].concat()).filter(|child| modules.contains_key(child))?,
    };
    for segment in path[1..].iter().filter(|segment| *segment != "self") {
        let child = [&at[..], std::slice::from_ref(segment)].concat();
        if segment == "super" {
            at.pop();
        } else if modules.contains_key(&child) {
            at = child;
        } else {
            let exported = modules.get(&at)?.used.iter().find(|used| used.last() == Some(segment));
            return exported.map_or(Some(at.clone()), |exported| resolve(modules, &at, exported));
        }
    }
    Some(at)
}

fn imports() -> BTreeMap<Name, BTreeSet<Name>> {
    let mut modules = BTreeMap::new();
    read_modules(&PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut modules);
    let of = |(name, paths): (&Name, &Paths)| {
        let spelled = paths.spelled.iter().filter(|path| path.len() > 1);
        let all = paths.used.iter().chain(spelled).filter_map(|path| resolve(&modules, name, path));
        (name.clone(), all.filter(|other| other != name).collect())
    };
    modules.iter().map(of).collect()
}

#[test]
fn each_part_imports_only_those_below_it() {
    let rank = |name: &Name| RANKS.iter().find(|(part, _)| name.first().is_some_and(|own| own == part)).map(|it| it.1);
    let imports = imports();
    assert!(imports.values().flatten().count() > 500);
    let is_part = |file: &Name| !["lib", "main"].contains(&file[0].as_str()) && !file.contains(&"tests".into());
    for (file, others) in imports.iter().filter(|(file, _)| is_part(file)) {
        assert!(rank(file).is_some(), "{file:?} is in no part");
        for other in others.iter().filter(|other| other.first().is_some_and(|part| *part != file[0])) {
            assert!(rank(other) < rank(file), "{file:?} imports {other:?}");
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut left = imports();
    // What is left when no file at the top or at the bottom can be taken away is a circle.
    while let Some(file) = left.keys().find(|&file| {
        left[file].iter().all(|other| !left.contains_key(other)) || left.values().all(|others| !others.contains(file))
    }) {
        left.remove(&file.clone());
    }
    assert!(left.is_empty(), "{:?}", left.keys());
}
