//! Finds the variables of a resource's URI.
//!
//! The server has the last word on a URI. This reads just enough to report the usual mistakes at
//! compile time, which the library cannot do for us: it depends on this crate.

/// The error completes the sentence "the URI ...".
pub(crate) fn variables(uri: &str) -> Result<Vec<&str>, String> {
    let scheme = uri.split_once(':').map(|(scheme, _)| scheme).unwrap_or_default();
    if scheme.is_empty() || scheme.contains(['{', '/']) {
        return Err("needs a scheme, as in `notes://{id}`".to_owned());
    }
    if uri.contains(char::is_whitespace) {
        return Err("cannot hold a space; write it as `%20`".to_owned());
    }
    if uri.contains("}{") && !uri.contains("}{?") {
        return Err("needs something between two variables, such as `/`".to_owned());
    }
    if uri.matches('{').count() != uri.matches('}').count() {
        return Err("needs a `}` for each `{`".to_owned());
    }
    let mut names = Vec::new();
    for (inside, _) in uri.split('{').skip(1).filter_map(|rest| rest.split_once('}')) {
        let found: Vec<_> = match inside.strip_prefix('?') {
            Some(_) if !uri.ends_with(&format!("{inside}}}")) => {
                return Err(format!("must end with `{{{inside}}}`"));
            }
            Some(query) => query.split(',').collect(),
            None => vec![inside.strip_prefix('+').unwrap_or(inside)],
        };
        for name in found {
            if name.is_empty() || name.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
                return Err(format!(
                    "cannot match `{{{inside}}}`; use `{{name}}`, `{{+path}}` or `{{?a,b}}`"
                ));
            }
            if names.contains(&name) {
                return Err(format!("has `{{{name}}}` twice; give each variable its own name"));
            }
            names.push(name);
        }
    }
    Ok(names)
}
