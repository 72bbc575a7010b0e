//! A repository's URL, in the form that the MCP registry takes.

use serde_json::{Value, json};

pub(crate) struct Repository<'u> {
    /// `github` or `gitlab`.
    pub(crate) source: &'u str,
    pub(crate) owner: &'u str,
    name: &'u str,
    subfolder: String,
}

impl<'u> Repository<'u> {
    /// Takes a URL as people copy it: of a folder in a branch, with an anchor, or for cloning.
    /// `None` for one that the registry cannot name.
    pub(crate) fn parse(url: &'u str) -> Option<Self> {
        let url = url.trim().split(['#', '?']).next()?;
        let rest = url.split_once("://").map_or(url, |(_, rest)| rest).rsplit('@').next()?;
        let mut parts = rest.split(['/', ':']).filter(|part| !part.is_empty());
        let host = parts.next()?.trim_start_matches("www.").strip_suffix(".com")?;
        let source =
            ["github", "gitlab"].into_iter().find(|known| host.eq_ignore_ascii_case(known))?;
        let (owner, name) = (parts.next()?, parts.next()?.trim_end_matches(".git"));
        let subfolder = match &parts.collect::<Vec<_>>()[..] {
            ["tree", _, folder @ ..] | ["-", "tree", _, folder @ ..] => folder.join("/"),
            // A project in a subgroup has a longer path than the registry allows.
            [first, ..] if source == "gitlab" && *first != "-" => return None,
            _ => String::new(),
        };
        Some(Self { source, owner, name, subfolder })
    }

    pub(crate) fn to_json(&self) -> Value {
        let Self { source, owner, name, subfolder } = self;
        let mut json =
            json!({"url": format!("https://{source}.com/{owner}/{name}"), "source": source});
        let is_clean = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
        if !subfolder.is_empty() && subfolder.chars().all(is_clean) {
            json["subfolder"] = subfolder.as_str().into();
        }
        json
    }
}
