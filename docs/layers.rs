//! Holds the library's source to what `architecture.md` says of its layers.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const SOURCE: &str = "../litemcp/src";
const CORE: [&str; 3] = ["handler", "catalog", "dispatch"];

/// The folders in the table of layers, from the top.
fn layers() -> Vec<String> {
    let page = fs::read_to_string("architecture.md").unwrap();
    let table = page.split("## Layers").nth(1).unwrap().split("\n## ").next().unwrap();
    table
        .lines()
        .filter_map(|row| Some(row.split("| `").nth(1)?.split('`').next()?.to_owned()))
        .collect()
}

/// Each Rust file below `path`, without its comments, which may link to anything.
fn files_in(path: &Path) -> BTreeMap<PathBuf, String> {
    if path.is_dir() {
        return fs::read_dir(path)
            .unwrap()
            .flat_map(|entry| files_in(&entry.unwrap().path()))
            .collect();
    }
    let is_rust = path.extension().is_some_and(|extension| extension == "rs");
    let code = |text: String| {
        text.lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    is_rust
        .then(|| (path.to_owned(), code(fs::read_to_string(path).unwrap())))
        .into_iter()
        .collect()
}

fn core() -> BTreeMap<PathBuf, String> {
    CORE.iter().flat_map(|folder| files_in(&Path::new(SOURCE).join(folder))).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The names in each path of `code` that starts with `start`, such as `a`, `b` and `C` in `a::{b, C}`.
fn names_after<'c>(code: &'c str, start: &str) -> Vec<&'c str> {
    let end = |rest: &str| {
        let end =
            rest.find(|c: char| !c.is_alphanumeric() && !"_:".contains(c)).unwrap_or(rest.len());
        if rest[end..].starts_with('{') { rest.find(';').unwrap_or(end) } else { end }
    };
    code.split(start).skip(1).flat_map(|rest| words(&rest[..end(rest)])).collect()
}

/// Each path of `code` that starts with `crate::`, without that, and with its braces multiplied out.
fn paths_from_root(code: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for rest in code.split("crate::").skip(1) {
        let (mut path, mut open) = (String::new(), Vec::new());
        for letter in rest.chars() {
            match letter {
                '{' if path.is_empty() || path.ends_with("::") => open.push(path.clone()),
                ',' | '}' if !open.is_empty() => {
                    let outer = if letter == ',' { open.last().cloned() } else { open.pop() };
                    paths.push(std::mem::replace(&mut path, outer.unwrap()));
                }
                _ if letter.is_alphanumeric() || "_:*".contains(letter) => path.push(letter),
                ' ' | '\n' if !open.is_empty() => {}
                _ => break,
            }
        }
        paths.push(path);
    }
    paths
}

#[test]
fn a_path_is_found_within_braces() {
    let paths = paths_from_root(
        "use crate::{json, extensions::{store::Store, views}};\nfn f() { crate::a::b() }",
    );
    for path in ["json", "extensions::store::Store", "extensions::views", "a::b"] {
        assert!(paths.iter().any(|found| found == path), "{paths:?}");
    }
}

#[test]
fn the_table_has_each_folder() {
    let folders = |parent: &str| {
        let all = fs::read_dir(Path::new(SOURCE).join(parent))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        all.filter(|path| path.is_dir()).map(|path| path.strip_prefix(SOURCE).unwrap().to_owned())
    };
    let there: BTreeSet<_> = folders("")
        .filter(|path| path != Path::new("extensions"))
        .chain(folders("extensions"))
        .collect();
    assert_eq!(there, layers().iter().map(PathBuf::from).collect());
}

#[test]
fn each_layer_uses_only_those_below_it() {
    let layers = layers();
    for (depth, layer) in layers.iter().enumerate() {
        for (file, code) in files_in(&Path::new(SOURCE).join(layer)) {
            let paths = paths_from_root(&code);
            for above in &layers[..depth] {
                // The root exports some layers under their last name, and `transport::http` as `http`.
                let exported =
                    if above == "transport" { "http" } else { above.rsplit('/').next().unwrap() };
                let names = [above.replace('/', "::"), exported.to_owned()];
                let leads_there = |path: &String| {
                    names.iter().any(|name| format!("{path}::").starts_with(&format!("{name}::")))
                };
                assert!(!paths.iter().any(leads_there), "{} uses {above}", file.display());
            }
        }
    }
}

#[test]
fn the_core_has_no_feature_gate() {
    for (file, code) in core() {
        assert!(!code.contains("feature = "), "{}", file.display());
    }
}

#[test]
fn no_files_of_the_core_use_each_other_in_a_circle() {
    let mut files = core();
    files.retain(|file, _| !file.ends_with("mod.rs"));
    let mut defined_in = BTreeMap::new();
    for (file, code) in &files {
        let items = code.lines().filter(|line| line.starts_with("pub")).filter_map(|line| {
            words(line)
                .skip_while(|word| {
                    !["const", "enum", "fn", "struct", "trait", "type"].contains(word)
                })
                .nth(1)
        });
        let layer = file.strip_prefix(SOURCE).unwrap().iter().next().unwrap();
        let is_folder = |name: &&str| Path::new(SOURCE).join(layer).join(name).is_dir();
        for name in items.chain(file.file_stem().unwrap().to_str()).filter(|name| !is_folder(name))
        {
            defined_in.entry((layer, name)).or_insert_with(Vec::new).push(file);
        }
    }
    let mut graph = BTreeMap::new();
    for (file, code) in &files {
        let layer = file.strip_prefix(SOURCE).unwrap().iter().next().unwrap();
        let names = [
            names_after(code, "super::"),
            names_after(code, &format!("crate::{}::", layer.display())),
        ];
        // A name that two files define comes with that of its module, which tells them apart.
        let used = names.into_iter().flatten().filter_map(|name| {
            match &defined_in.get(&(layer, name))?[..] {
                [first, rest @ ..] if rest.iter().all(|other| other == first) => Some(*first),
                _ => None,
            }
        });
        graph.insert(file, used.filter(|other| *other != file).collect::<BTreeSet<_>>());
    }
    assert!(graph.values().map(BTreeSet::len).sum::<usize>() > files.len());
    // A file that uses none of the remaining ones is in no circle.
    while let Some(leaf) = graph
        .iter()
        .find(|(_, used)| used.iter().all(|one| !graph.contains_key(one)))
        .map(|(&file, _)| file)
    {
        graph.remove(leaf);
    }
    assert!(graph.is_empty(), "a circle is among {:#?}", graph.keys());
}
