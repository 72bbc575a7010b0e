//! Makes a doctest of each Rust block in the manual.

macro_rules! pages {
    ($($module:ident: $file:literal,)*) => {
        $(
            #[cfg(doctest)]
            #[doc = include_str!($file)]
            mod $module {}
        )*

        #[cfg(test)]
        const PAGES: &[&str] = &[$($file),*];
    };
}

pages! {
    readme: "../README.md",
    changelog: "../CHANGELOG.md",
    architecture: "architecture.md",
    asynchronous: "async.md",
    attributes: "attributes.md",
    command_line: "command-line.md",
    deployment: "deployment.md",
    durable: "durable.md",
    errors: "errors.md",
    extensions: "extensions.md",
    from_rmcp: "from-rmcp.md",
    hosts: "hosts.md",
    local: "local.md",
    oauth: "oauth.md",
    performance: "performance.md",
    protocol: "protocol.md",
    questions: "questions.md",
    schemas: "schemas.md",
    security: "security.md",
    services: "services.md",
    settings: "settings.md",
    shipping: "shipping.md",
    stdio: "stdio.md",
    testing: "testing.md",
    troubleshooting: "troubleshooting.md",
    tutorial: "tutorial.md",
    views: "views.md",
}

#[cfg(test)]
mod layers;

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::fs;
    use std::path::{Path, PathBuf};

    use super::PAGES;

    #[test]
    fn every_page_is_compiled_and_is_in_the_readme() {
        let readme = fs::read_to_string("../README.md").unwrap();
        for file in entries(Path::new(".")) {
            if file.extension().is_some_and(|extension| extension == "md") {
                let name = file.file_name().unwrap().to_str().unwrap();
                assert!(PAGES.contains(&name), "{name}");
                assert!(readme.contains(&format!("(docs/{name})")), "{name}");
            }
        }
    }

    #[test]
    fn every_page_for_users_is_in_the_guide_of_the_reference() {
        let guide = fs::read_to_string("../litemcp/src/guide.rs").unwrap();
        let left_out: Vec<_> = (PAGES.iter().filter(|page| !page.starts_with("..")))
            .filter(|page| !guide.contains(&format!(": \"{}\",", page.trim_end_matches(".md"))))
            .collect();
        assert_eq!(left_out, [&"architecture.md", &"performance.md"]);
    }

    #[test]
    fn every_link_within_the_repository_leads_somewhere() {
        for page in PAGES.iter().map(Path::new) {
            let text = fs::read_to_string(page).unwrap();
            let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
            for link in links.filter(|link| !link.starts_with("https:")) {
                let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
                let target = if file.is_empty() { page.into() } else { page.with_file_name(file) };
                assert!(target.exists(), "{link} in {}", page.display());
                assert!(anchor.is_empty() || has_heading(&target, anchor), "{link}");
            }
        }
    }

    #[test]
    fn each_recipe_for_an_issuer_is_the_one_that_is_tested() {
        let compact = |file| fs::read_to_string(file).unwrap().replace([' ', '\n'], "");
        let (page, tests) =
            (compact("oauth.md"), compact("../litemcp/tests/it/access/oauth/issuers.rs"));
        let issuers = page.split("##Issuers").nth(1).unwrap();
        let recipes =
            issuers.split("letoauth=").skip(1).filter_map(|rest| rest.split("```").next());
        assert_eq!(recipes.filter(|recipe| tests.contains(recipe)).count(), 5);
    }

    #[test]
    fn the_table_of_options_agrees_with_the_reference() {
        fn options(rows: &str, is_wanted: impl Fn(&str) -> bool) -> BTreeSet<&str> {
            let rows =
                rows.lines().filter(|row| is_wanted(row)).filter_map(|row| row.strip_prefix("| `"));
            rows.filter_map(|row| row.split(['`', ' ', '(']).next()).collect()
        }
        let table = fs::read_to_string("attributes.md").unwrap();
        for (column, attribute) in (2..).zip(["tool", "resource", "prompt"]) {
            let reference =
                fs::read_to_string(format!("../litemcp-derive/src/docs/{attribute}.md")).unwrap();
            let listed = options(&table, |row| row.split('|').nth(column) == Some(" ✓ "));
            assert_eq!(listed, options(reference.split("# Options").nth(1).unwrap(), |_| true));
        }
    }

    #[test]
    fn the_block_for_rmcp_is_the_one_that_is_compiled() {
        let page = fs::read_to_string("from-rmcp.md").unwrap();
        let block = page.split("```rust,ignore\n").nth(1).unwrap().split("```").next().unwrap();
        assert!(
            fs::read_to_string("../litemcp/benches/servers/rmcp-stdio/counter.rs")
                .unwrap()
                .contains(block)
        );
    }

    fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
    }

    fn has_heading(page: &Path, anchor: &str) -> bool {
        let text = fs::read_to_string(page).unwrap();
        let mut headings =
            text.lines().filter_map(|line| line.strip_prefix("## ").or(line.strip_prefix("### ")));
        headings.any(|heading| heading.to_lowercase().replace(',', "").replace(' ', "-") == anchor)
    }
}
