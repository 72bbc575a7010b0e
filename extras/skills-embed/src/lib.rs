//! The macro behind `litemcp_skills::embed!`. It is no API of its own.

use std::error::Error;
use std::fs;
use std::path::Path;

use proc_macro::TokenStream;
use quote::quote;
use syn::LitStr;
use walkdir::WalkDir;

/// An array of each file's path within the folder, and its bytes.
#[proc_macro]
pub fn files(input: TokenStream) -> TokenStream {
    let folder = syn::parse_macro_input!(input as LitStr);
    match paths_in(&folder.value()) {
        Ok(paths) => {
            let (within, whole): (Vec<_>, Vec<_>) = paths.into_iter().unzip();
            quote!([#((#within, ::core::include_bytes!(#whole).as_slice())),*]).into()
        }
        Err(why) => syn::Error::new(folder.span(), why).into_compile_error().into(),
    }
}

/// What is left out here is not in the binary either, where anyone could read it.
fn paths_in(folder: &str) -> Result<Vec<(String, String)>, Box<dyn Error>> {
    let root = Path::new(&std::env::var("CARGO_MANIFEST_DIR")?).join(folder);
    let walk = WalkDir::new(&root).min_depth(1).sort_by_file_name().into_iter();
    let mut paths = Vec::new();
    for entry in walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
    {
        let entry = entry?;
        let path = entry.path();
        if entry.path_is_symlink() {
            return Err(format!("{} is a link; put a copy in its place", path.display()).into());
        }
        let is_in_skill = || {
            let mut folders = path.ancestors().take_while(|folder| folder.starts_with(&root));
            let is_main = |entry: fs::DirEntry| {
                entry.file_name().eq_ignore_ascii_case("SKILL.md") && entry.path().is_file()
            };
            folders.any(|folder| fs::read_dir(folder).into_iter().flatten().flatten().any(is_main))
        };
        if entry.file_type().is_file() && is_in_skill() {
            let whole =
                path.to_str().ok_or_else(|| format!("the name {} is not UTF-8", path.display()))?;
            let names: Vec<_> =
                path.strip_prefix(&root)?.iter().map(|name| name.to_string_lossy()).collect();
            paths.push((names.join("/"), whole.to_owned()));
        }
    }
    if paths.is_empty() {
        return Err(format!("{} holds no SKILL.md, apart from folders whose names start with a dot, which are left out", root.display()).into());
    }
    Ok(paths)
}
