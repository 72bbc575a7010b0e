//! The words that were typed before our command, each with the flag that it belongs to.

use std::collections::VecDeque;
use std::env;
use std::path::Path;

use clap::error::ContextKind;
use clap::{Arg, Args, Subcommand};

use crate::action::Action;
use crate::failure::Failure;
use crate::launch;
use crate::level::{Level, has_long, has_short, takes_many};
use crate::screen::warn;
use crate::secret::{self, Secret};
use crate::settings::is_path;

pub(crate) struct Typed {
    words: Vec<Word>,
    /// Our command, and all that follows it.
    rest: Vec<String>,
}

struct Word {
    /// Such as `--log`, `--log=`, or a subcommand of the program. It is empty for a value alone.
    flag: String,
    value: Option<String>,
    /// Absent for a flag of a level above ours, unless that is a secret.
    arg: Option<Arg>,
}

impl Typed {
    pub(crate) fn read(level: &Level) -> Result<Self, Failure> {
        let typed = env::args_os().skip(1).map(|word| launch::text(&word));
        let mut rest = typed.collect::<Result<VecDeque<_>, _>>()?;
        let (secrets, mut path) = (secret::given(), level.path().into_iter().peekable());
        let known = || level.0.get_arguments().chain(secrets.iter().map(|(_, arg)| arg));
        let mut positionals = level.0.get_positionals().peekable();
        // The flag whose values follow, and whether it has had one.
        let (mut words, mut open) = (Vec::new(), None::<(&Arg, bool)>);
        while let Some(word) = rest.pop_front() {
            let is_flag = word.len() > 1 && word.starts_with('-');
            let is_command = path.peek().map_or(Action::has_subcommand(&word), |own| word == *own);
            let (flag, value, arg) = match open.take() {
                Some((arg, has_value)) if takes(arg, has_value, is_flag, is_command) => {
                    open = Some((arg, true));
                    (String::new(), Some(word), Some(arg))
                }
                _ if is_command && path.next().is_some() => (word, None, None),
                _ if is_command => {
                    rest.push_front(word);
                    break;
                }
                _ if is_flag => {
                    let (flag, value, arg) =
                        split_flag(word, &known().collect::<Vec<_>>(), &mut rest);
                    let awaits_value = |arg: &&Arg| {
                        value.is_none()
                            && arg.get_action().takes_values()
                            && !arg.is_require_equals_set()
                    };
                    open = arg.filter(awaits_value).map(|arg| (arg, false));
                    (flag, value, arg)
                }
                _ if path.peek().is_none() => {
                    let arg = positionals.next_if(|arg| !takes_many(arg));
                    (String::new(), Some(word), arg.or(positionals.peek().copied()))
                }
                _ => {
                    let secret =
                        secrets.iter().find(|(own, arg)| *own == word && arg.is_positional());
                    (String::new(), Some(word), secret.map(|(_, arg)| arg))
                }
            };
            words.push(Word { flag, value, arg: arg.cloned() });
        }
        Ok(Self { words, rest: rest.into() })
    }

    /// What follows the command must be its own `Options`. A global option of the program would be lost there.
    pub(crate) fn check_rest<Options: Args>(&self) -> Result<(), Failure> {
        let parsed =
            Options::augment_args(clap::Command::default()).try_get_matches_from(&self.rest);
        parsed.map(drop).map_err(|error| {
            let stray = error.get(ContextKind::InvalidArg).map(ToString::to_string);
            let (stray, command) =
                (stray.unwrap_or_default(), self.rest.first().map_or("", |word| word));
            Failure::usage(format!(
                "write `{stray}` before `{command}`, so that the host passes it on"
            ))
        })
    }

    pub(crate) fn has(&self, wanted: &Arg) -> bool {
        self.words
            .iter()
            .filter_map(|word| word.arg.as_ref())
            .any(|arg| arg.get_id() == wanted.get_id())
    }

    /// Whether any word is more than a subcommand.
    pub(crate) fn has_settings(&self) -> bool {
        self.words.iter().any(|word| word.value.is_some() || word.flag.starts_with('-'))
    }

    /// A host starts the program in another folder.
    pub(crate) fn make_paths_absolute(&mut self, warns: bool) {
        for Word { value, arg, .. } in &mut self.words {
            let Some(value) =
                value.as_mut().filter(|_| !arg.as_ref().is_some_and(Secret::is_type_of))
            else {
                continue;
            };
            *value = with_absolute_paths(value, arg.as_ref());
            if warns && arg.is_none() && Path::new(value).is_relative() && Path::new(value).exists()
            {
                warn(&format!(
                    "`{value}` is registered as it stands; if it is a path, write `./{value}`"
                ));
            }
        }
    }

    pub(crate) fn without_secrets(&self) -> Vec<String> {
        let public =
            self.words.iter().filter(|word| !word.arg.as_ref().is_some_and(Secret::is_type_of));
        public
            .map(|word| [&*word.flag, word.value.as_deref().unwrap_or_default()].concat())
            .collect()
    }
}

/// Whether a word is a value of the flag before it, as clap decides that.
fn takes(arg: &Arg, has_value: bool, is_flag: bool, is_command: bool) -> bool {
    let may_lack_value = arg.get_num_args().is_some_and(|count| count.min_values() == 0);
    if has_value {
        takes_many(arg) && !is_flag && !is_command
    } else {
        !(is_flag && may_lack_value)
    }
}

/// Gives the flag and the value within one word. Of `-abc`, it puts `-bc` back if one of those takes a value and `-a` does not.
fn split_flag<'a>(
    word: String,
    known: &[&'a Arg],
    rest: &mut VecDeque<String>,
) -> (String, Option<String>, Option<&'a Arg>) {
    let (mut end, arg) = if let Some(long) = word.strip_prefix("--") {
        let name = long.split('=').next().unwrap_or_default();
        (name.len() + 2, known.iter().find(|arg| has_long(arg, name)))
    } else {
        let short = word.chars().nth(1).unwrap_or_default();
        (short.len_utf8() + 1, known.iter().find(|arg| has_short(arg, short)))
    };
    let takes_value = arg.is_some_and(|arg| arg.get_action().takes_values());
    if word[end..].starts_with('=') {
        end += 1;
    } else if end == word.len() {
        return (word, None, arg.copied());
    } else if !takes_value {
        let hides_flag = word[end..].chars().any(|short| {
            known.iter().any(|arg| has_short(arg, short) && arg.get_action().takes_values())
        });
        if !hides_flag {
            return (word, None, None);
        }
        rest.push_front(format!("-{}", &word[end..]));
        return (word[..end].to_owned(), None, arg.copied());
    }
    (word[..end].to_owned(), Some(word[end..].to_owned()), arg.copied())
}

/// A value is a path if its setting is a `PathBuf`, if it starts with `./` or `../`, or if it has a slash and exists.
pub(crate) fn with_absolute_paths(value: &str, arg: Option<&Arg>) -> String {
    let absolute = |text: &str| {
        let path = Path::new(text);
        let is_relative_path = path.is_relative()
            // Such as `-` for a stream, and `:memory:`.
            && !text.starts_with(['-', ':'])
            && (arg.is_some_and(is_path)
                || path.starts_with(".")
                || path.starts_with("..")
                || (text.contains(std::path::is_separator) && path.exists()));
        let made = is_relative_path.then(|| launch::absolute(path)).flatten();
        made.and_then(|path| path.into_os_string().into_string().ok())
            .unwrap_or_else(|| text.into())
    };
    match arg.and_then(Arg::get_value_delimiter) {
        Some(delimiter) => {
            value.split(delimiter).map(absolute).collect::<Vec<_>>().join(&delimiter.to_string())
        }
        None => absolute(value),
    }
}
