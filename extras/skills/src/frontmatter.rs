//! The YAML at the start of a `SKILL.md`, by the rules of the Agent Skills specification.

use std::path::Path;

use serde_json::{Map, Value};

use crate::{Error, portable};

const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 1024;
const MAX_COMPATIBILITY_CHARS: usize = 500;

#[derive(Debug)]
pub(crate) struct Frontmatter {
    pub(crate) name: String,
    pub(crate) description: String,
    /// False if a field breaks the specification. Public skills have such ones, and a client that meets one refuses the whole list.
    pub(crate) can_be_listed: bool,
    /// All of it. Hosts compare this with what they read from the file.
    pub(crate) fields: Map<String, Value>,
    /// The file as it is sent, if some clients could not read it as it was saved.
    pub(crate) rewritten: Option<String>,
}

impl Frontmatter {
    /// `folder` is the name that the skill must have, if it is known.
    pub(crate) fn parse(path: &Path, bytes: &[u8], folder: Option<&str>) -> Result<Self, Error> {
        let text = str::from_utf8(bytes).map_err(|error| {
            let lines = bytes[..error.valid_up_to()].split(|byte| *byte == b'\n').count();
            Error::at_line(path, lines as u64, "this is not UTF-8; save the file in that encoding")
        })?;
        let text = text.trim_start_matches('\u{feff}');
        let yaml = yaml_in(text).ok_or_else(|| {
            Error::at_line(
                path,
                1,
                "it must start with a `name` and a `description`, between two lines of `---`",
            )
        })?;
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        let fields: Option<Map<String, Value>> = serde_saphyr::from_str_with_options(yaml, options)
            .map_err(|error| {
                let line = error.location().map_or(1, |at| at.line());
                let hint = if has_bare_colon(yaml, line) {
                    "; a value that has a colon needs quotes around it"
                } else {
                    ""
                };
                Error::at_line(path, line, format!("{error}{hint}"))
            })?;
        let mut fields = fields.unwrap_or_default();
        let rewritten =
            portable::rewrite(yaml, &mut fields).map(|start| start + &text[yaml.len()..]);

        let refuse = |field: &str, why: &str| {
            let line = (1..).zip(yaml.lines()).find(|(_, line)| line.starts_with(field));
            Error::at_line(path, line.map_or(1, |(number, _)| number), format!("`{field}` {why}"))
        };
        let text_of = |field| match fields.get(field) {
            Some(Value::String(text)) if !text.trim().is_empty() => Ok(text.clone()),
            Some(_) => Err(refuse(field, "must be text, and not empty")),
            None => Err(refuse(field, "is missing")),
        };
        let (name, description) = (text_of("name")?, text_of("description")?);
        if !is_name(&name) {
            return Err(refuse(
                "name",
                "can have only up to 64 small letters and digits, with single hyphens between them",
            ));
        }
        if let Some(folder) = folder.filter(|folder| *folder != name) {
            return Err(refuse("name", &format!("must be that of its folder, `{folder}`")));
        }
        let oddities = oddities(&fields);
        for (field, why) in &oddities {
            eprintln!(
                "{}",
                refuse(field, &format!("{why}, so the skill is left out of `skills/list`"))
            );
        }
        Ok(Self { name, description, can_be_listed: oddities.is_empty(), fields, rewritten })
    }
}

/// What clients refuse, and only the author can mend.
fn oddities(fields: &Map<String, Value>) -> Vec<(&'static str, String)> {
    let mut found = Vec::new();
    for (field, most) in
        [("description", MAX_DESCRIPTION_CHARS), ("compatibility", MAX_COMPATIBILITY_CHARS)]
    {
        let fits = |text: &str| (1..=most).contains(&text.chars().count());
        if fields.get(field).is_some_and(|own| !own.as_str().is_some_and(fits)) {
            found.push((field, format!("must be text of 1 to {most} characters")));
        }
    }
    if fields.get("metadata").is_some_and(|own| !own.is_object()) {
        found.push(("metadata", "must be a map".to_owned()));
    }
    found
}

/// Whether that line is like `description: Use when: thirsty`, or goes on with such a value.
fn has_bare_colon(yaml: &str, number: u64) -> bool {
    (1..).zip(yaml.lines()).any(|(own, line)| {
        let value = if line.starts_with(' ') {
            line
        } else {
            line.split_once(": ").map_or("", |(_, value)| value)
        };
        own == number && (value.contains(": ") || value.ends_with(':'))
    })
}

/// With its first line, so that lines have the numbers that they have in the file.
fn yaml_in(text: &str) -> Option<&str> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let mut lines = text.split_inclusive('\n');
    let mut end = lines.next().filter(|line| is_fence(line))?.len();
    for line in lines {
        if is_fence(line) {
            return Some(&text[..end]);
        }
        end += line.len();
    }
    None
}

fn is_name(name: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'))
    };
    name.len() <= MAX_NAME_CHARS && name.split('-').all(is_word)
}
