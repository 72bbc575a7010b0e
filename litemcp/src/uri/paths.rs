//! Keeps a template's variables from leaving a folder that a handler joins them to.

use std::path::is_separator;

/// Why joining `value` to a folder may lead out of it, on this system.
pub(crate) fn escape_in(value: &str, may_be_absolute: bool) -> Option<&'static str> {
    // Windows drops the spaces at the end of a name.
    let mut names =
        value.split(is_separator).map(|name| name.trim_end_matches(|c| cfg!(windows) && c == ' '));
    let has_drive = cfg!(windows)
        && matches!(value.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    if names.clone().any(|name| name == "..") {
        Some("has `..` in it")
    } else if !may_be_absolute && (value.starts_with(is_separator) || has_drive) {
        Some("is an absolute path")
    } else if cfg!(windows) && names.any(is_device) {
        Some("names a device")
    } else {
        None
    }
}

/// On Windows, these names open a device in any folder, and with any extension.
fn is_device(name: &str) -> bool {
    let stem = name.split(['.', ':']).next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or_else(|| stem.strip_prefix("LPT"));
    ["AUX", "CON", "CONIN$", "CONOUT$", "NUL", "PRN"].contains(&&*stem)
        || port.is_some_and(|port| port.chars().count() == 1 && port.chars().all(char::is_numeric))
}

/// Whether a `{+variable}` after this text is the whole path of its URI, with the first slash.
pub(crate) fn ends_before_path(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once(':') else { return false };
    let is_host =
        |host: &str| !host.contains(['/', '?', '#']) && host.ends_with(char::is_alphanumeric);
    (scheme.eq_ignore_ascii_case("file") && matches!(rest, "" | "//"))
        || rest.strip_prefix("//").is_some_and(is_host)
}
