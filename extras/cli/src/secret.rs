//! A setting that must not be seen, and the list of those that this process holds.

use std::any::TypeId;
use std::ffi::OsStr;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, fmt};

use clap::Arg;
use clap::builder::{TypedValueParser, ValueParser, ValueParserFactory};
use clap::error::ErrorKind;
use serde_json::Value;

use crate::failure::Failure;
use crate::settings::{flag, variable};

pub(crate) const BEARER_VARIABLE: &str = "MCP_BEARER_TOKEN";
const PLACEHOLDER: &str = "[secret]";
/// A shorter line of a key, such as a lone brace, gives nothing away and is found everywhere.
const LEAST_LINE_BYTES: usize = 8;

/// A secret this short stands in many words by chance, and is hidden only where it is a word itself.
const MOST_BYTES_BY_CHANCE: usize = 3;

/// A token, key or password among a server's settings.
///
/// It is left out of the help, the log and `manifest`, and `{:?}` does not show it. `install` puts it into the
/// entry's environment, so its flag needs `env = ".."`. An empty one is an error.
///
/// ```
/// let token = litemcp_cli::Secret::new("sesame");
/// assert_eq!((token.expose(), &*format!("{token:?}")), ("sesame", "[secret]"));
/// ```
#[derive(Clone)]
pub struct Secret(String);

struct Known {
    /// Each with the flag that has given it.
    secrets: Vec<(String, Option<Arg>)>,
    /// The ways in which they may be written, the longest first.
    spellings: Vec<String>,
}

fn known() -> MutexGuard<'static, Known> {
    static KNOWN: Mutex<Known> = Mutex::new(Known { secrets: Vec::new(), spellings: Vec::new() });
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Secret {
    /// For one that comes from elsewhere, such as a file. It is kept out of the log for the rest of the process.
    pub fn new(value: impl Into<String>) -> Self {
        Self::given_by(value.into(), None)
    }

    /// The value itself.
    pub fn expose(&self) -> &str {
        &self.0
    }

    pub(crate) fn is_type_of(arg: &Arg) -> bool {
        arg.get_value_parser().type_id() == TypeId::of::<Self>()
    }

    fn given_by(value: String, arg: Option<&Arg>) -> Self {
        let known = &mut *known();
        let is_same = |(other, by): &(String, Option<Arg>)| {
            *other == value && by.as_ref().map(Arg::get_id) == arg.map(Arg::get_id)
        };
        if !known.secrets.iter().any(is_same) {
            for spelling in spellings(&value).into_iter().filter(|one| !one.is_empty()) {
                let place = known.spellings.partition_point(|other| other.len() > spelling.len());
                if !known.spellings.contains(&spelling) {
                    known.spellings.insert(place, spelling);
                }
            }
            known.secrets.push((value.clone(), arg.cloned()));
        }
        Self(value)
    }
}

/// As it is, in a URL, in a JSON string, and in JSON text within such a string.
fn spellings(value: &str) -> Vec<String> {
    let escaped = |text: &str| {
        let quoted = Value::from(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let in_url = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    };
    // What is printed reaches the log line by line.
    let lines = value.lines().map(str::trim).filter(|line| line.len() >= LEAST_LINE_BYTES);
    let mut all = Vec::new();
    for text in lines.chain([value.trim()]) {
        let in_url = text.bytes().map(in_url).collect();
        all.extend([text.to_owned(), in_url, escaped(text), escaped(&escaped(text))]);
    }
    all
}

pub(crate) fn redact(text: &str) -> String {
    known().spellings.iter().fold(text.to_owned(), |text, spelling| {
        let (mut redacted, mut kept_from) = (String::new(), 0);
        for (start, _) in text.match_indices(spelling) {
            let (before, after) = (&text[..start], &text[start + spelling.len()..]);
            let is_within_word =
                before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric);
            if spelling.len() > MOST_BYTES_BY_CHANCE || !is_within_word {
                redacted.extend([&before[kept_from..], PLACEHOLDER]);
                kept_from = start + spelling.len();
            }
        }
        redacted + &text[kept_from..]
    })
}

/// A text that has been cut may end in so many bytes of a secret, which [`redact`] would not find.
pub(crate) fn longest_spelling() -> usize {
    known().spellings.first().map_or(0, String::len)
}

/// Those that clap has read, at any level of the program.
pub(crate) fn given() -> Vec<(String, Arg)> {
    known().secrets.iter().filter_map(|(value, arg)| Some((value.clone(), arg.clone()?))).collect()
}

/// The variables of the secrets that were given, and any other that holds one of them.
pub(crate) fn variables() -> Vec<String> {
    let known = known();
    let is_secret = |value: &OsStr| known.secrets.iter().any(|(secret, _)| *value == **secret);
    let holding = env::vars_os().filter(|(_, value)| is_secret(value));
    let declared = known.secrets.iter().filter_map(|(_, arg)| variable(arg.as_ref()?));
    holding
        .filter_map(|(name, _)| name.into_string().ok())
        .chain(declared.chain([BEARER_VARIABLE]).map(Into::into))
        .collect()
}

/// The variable through which a host can pass the secret of this flag.
pub(crate) fn required_variable(arg: &Arg) -> Result<&str, Failure> {
    variable(arg).ok_or_else(|| {
        let name = arg.get_id().as_str().to_uppercase();
        Failure::new(format!(
            "the secret `{}` has no variable, and other users can read a program's arguments; \
             its author must add `#[arg(env = \"{name}\")]`",
            flag(arg)
        ))
    })
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(PLACEHOLDER)
    }
}

impl ValueParserFactory for Secret {
    type Parser = ValueParser;

    fn value_parser() -> ValueParser {
        ValueParser::new(Parser)
    }
}

/// Its errors do not quote the value, as clap's own would.
#[derive(Clone)]
struct Parser;

impl TypedValueParser for Parser {
    type Value = Secret;

    fn parse_ref(
        &self,
        _: &clap::Command,
        arg: Option<&Arg>,
        value: &OsStr,
    ) -> Result<Secret, clap::Error> {
        let why = match value.to_str() {
            Some(text) if !text.trim().is_empty() => return Ok(Secret::given_by(text.into(), arg)),
            Some(_) => "is set, but is empty",
            None => "is not Unicode",
        };
        let or = arg.and_then(variable).map(|name| format!(" or {name}")).unwrap_or_default();
        let message = format!("{}{or} {why}\n", arg.map(flag).unwrap_or_default());
        Err(clap::Error::raw(ErrorKind::ValueValidation, message))
    }
}
