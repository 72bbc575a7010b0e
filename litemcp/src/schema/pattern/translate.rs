//! Reads a pattern once, and writes it twice: in ECMA-262 for clients, and for our engine.
//!
//! Where ECMA-262 gives a piece a meaning, it has that. Where it does not, it has the meaning that
//! Rust's `regex` crate gives it, since that is the syntax that Rust programmers write.

use std::collections::HashSet;

use super::class::{self, Class, Item, LINE_ENDS, ecma_char};
pub(super) use super::escape::Syntax;
use super::escape::{self, SYNTAX_CHARACTERS, enclosed, next, skip};

/// `^` and `$` under the flag `m`, which ECMA-262 cannot set within a pattern.
const LINE_START: &str = r"(?<![^\n])";
const LINE_END: &str = r"(?![^\n])";

/// Matches the empty text, and can be repeated.
const NOTHING: &str = "(?:a{0})";
/// `\b` and `\B` for the backtracking engine, whose own know the letters of every script.
const WORD_EDGE: &str = "(?:(?<=[0-9A-Z_a-z])(?![0-9A-Z_a-z])|(?<![0-9A-Z_a-z])(?=[0-9A-Z_a-z]))";
const NO_WORD_EDGE: &str =
    "(?:(?<=[0-9A-Z_a-z])(?=[0-9A-Z_a-z])|(?<![0-9A-Z_a-z])(?![0-9A-Z_a-z]))";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// Only the syntax is wanted. Nothing is written, so this is cheap for any text.
    Check,
    Linear,
    Backtracking,
}

pub(super) struct Translation {
    pub(super) ecma: String,
    pub(super) engine: String,
    pub(super) syntax: Syntax,
    /// A construct that the linear engine does not have.
    pub(super) beyond_linear: Option<&'static str>,
}

#[cold]
pub(super) fn translate(source: &str, mode: Mode) -> Result<Translation, String> {
    let out = Translation {
        ecma: String::new(),
        engine: String::new(),
        syntax: Syntax::Unicode,
        beyond_linear: None,
    };
    let mut translator = Translator {
        rest: source,
        mode,
        out,
        flags: Flags::default(),
        groups: Vec::new(),
        captures: Vec::new(),
        references: Vec::new(),
        last: None,
    };
    while translator.skip_comments() {
        translator.read_piece()?;
    }
    translator.finish()
}

struct Translator<'p> {
    rest: &'p str,
    mode: Mode,
    out: Translation,
    flags: Flags,
    /// The groups that are open.
    groups: Vec<Group>,
    /// The name of each capturing group so far; empty if it has none.
    captures: Vec<&'p str>,
    /// The names and numbers that back-references use.
    references: Vec<&'p str>,
    /// What a quantifier would repeat.
    last: Option<Atom>,
}

/// One bit for each of [`Flags::LETTERS`].
#[derive(Clone, Copy, Default)]
struct Flags(u8);

impl Flags {
    const LETTERS: &str = "imsxRUu";

    fn has(self, letter: char) -> bool {
        Self::LETTERS.find(letter).is_some_and(|bit| self.0 >> bit & 1 == 1)
    }

    /// `change` is such as `i-x`.
    fn with(self, change: &str) -> Self {
        let (on, off) = change.split_once('-').unwrap_or((change, ""));
        let bits = |letters: &str| {
            letters.chars().filter_map(|c| Self::LETTERS.find(c)).fold(0, |all, bit| all | 1 << bit)
        };
        Self((self.0 | bits(on)) & !bits(off))
    }
}

#[derive(Clone, Copy)]
struct Atom {
    /// Where it starts in the ECMA-262 text and in the engine's.
    starts: (usize, usize),
    /// ECMA-262 cannot repeat an assertion or a repetition, unless it is put in a group.
    is_repeatable: bool,
}

struct Group {
    atom: Atom,
    outer_flags: Flags,
    /// Its number, if it captures.
    number: Option<usize>,
}

impl<'p> Translator<'p> {
    /// Says whether anything is left.
    fn skip_comments(&mut self) -> bool {
        while self.flags.has('x') {
            self.rest = self.rest.trim_start();
            let Some(comment) = self.rest.strip_prefix('#') else { break };
            self.rest = comment.split_once('\n').map_or("", |(_, after)| after);
        }
        !self.rest.is_empty()
    }

    fn read_piece(&mut self) -> Result<(), String> {
        let start = self.rest;
        if let Some(quantifier) = self.read_quantifier()? {
            return self.repeat(&quantifier);
        }
        for (idiom, anchor) in [(LINE_START, "(?m:^)"), (LINE_END, "(?m:$)")] {
            if skip(&mut self.rest, idiom) {
                self.assertion(idiom, anchor);
                return Ok(());
            }
        }
        match next(&mut self.rest).unwrap_or_default() {
            '\\' => self.read_escape(start)?,
            '(' => self.open_group(start)?,
            ')' => {
                let Group { atom, outer_flags, .. } =
                    self.groups.pop().ok_or("it has a `)` too many")?;
                // The backtracking engine refuses to repeat an empty group.
                self.write("", if self.last.is_none() { NOTHING } else { "" });
                self.write(")", ")");
                (self.flags, self.last) = (outer_flags, Some(atom));
            }
            '|' => {
                self.write("|", "|");
                self.last = None;
            }
            '[' => {
                let (class, syntax) = self.read_class()?;
                self.class(class, syntax, start);
            }
            '.' if self.flags.has('s') => self.atom(r"[\s\S]", "(?s:.)"),
            '.' => self.class(
                Class { is_negated: true, items: LINE_ENDS.map(Item::Range).into() },
                Syntax::Unicode,
                start,
            ),
            anchor @ ('^' | '$') if self.flags.has('m') && self.flags.has('R') => {
                self.note(Syntax::Untranslatable);
                self.assertion("", &format!("(?mR:{anchor})"));
            }
            '^' if self.flags.has('m') => self.assertion(LINE_START, "(?m:^)"),
            '$' if self.flags.has('m') => self.assertion(LINE_END, "(?m:$)"),
            '^' | '$' => self.assertion(self.since(start), self.since(start)),
            letter => {
                let syntax = if "]{}".contains(letter) { Syntax::Legacy } else { Syntax::Unicode };
                self.class(Class::of(Item::Range((letter.into(), letter.into()))), syntax, start);
            }
        }
        Ok(())
    }

    fn read_quantifier(&mut self) -> Result<Option<String>, String> {
        let mut quantifier = if let Some(sign) =
            ["*", "+", "?"].into_iter().find(|sign| skip(&mut self.rest, sign))
        {
            sign.to_owned()
        } else {
            let mut rest = self.rest;
            let inside = enclosed(&mut rest, "{", "}", |c| c.is_ascii_digit() || ", ".contains(c));
            let Some(inside) =
                inside.filter(|inside| inside.contains(|c: char| c.is_ascii_digit()))
            else {
                return Ok(None);
            };
            let counts = inside.replace(' ', "");
            let (least, most) = counts
                .split_once(',')
                .filter(|(_, most)| !most.is_empty())
                .unwrap_or((counts.trim_end_matches(','), counts.trim_end_matches(',')));
            if !matches!((least.parse::<u64>(), most.parse::<u64>()), (Ok(least), Ok(most)) if least <= most)
            {
                return Err(format!("`{{{inside}}}` is no valid count"));
            }
            self.note(if counts == inside { Syntax::Unicode } else { Syntax::Rust });
            self.rest = rest;
            format!("{{{counts}}}")
        };
        if skip(&mut self.rest, "?") {
            quantifier.push('?');
        }
        Ok(Some(quantifier))
    }

    fn repeat(&mut self, quantifier: &str) -> Result<(), String> {
        let atom = self.last.ok_or_else(|| format!("`{quantifier}` has nothing to repeat"))?;
        if !atom.is_repeatable {
            self.note(Syntax::Rust);
            if self.mode != Mode::Check {
                self.out.ecma.insert_str(atom.starts.0, "(?:");
                self.out.engine.insert_str(atom.starts.1, "(?:");
            }
            self.write(")", ")");
        }
        self.write(quantifier, quantifier);
        self.last = Some(Atom { is_repeatable: false, ..atom });
        Ok(())
    }

    fn read_escape(&mut self, start: &'p str) -> Result<(), String> {
        let in_word_edge = |c: char| c.is_ascii_lowercase() || c == '-';
        if enclosed(&mut self.rest, "b{", "}", in_word_edge).is_some() {
            self.note(Syntax::Untranslatable);
            self.assertion("", self.since(start));
        } else if let Some((_, edge)) = [("b", WORD_EDGE), ("B", NO_WORD_EDGE)]
            .into_iter()
            .find(|(letter, _)| skip(&mut self.rest, letter))
        {
            let written = self.since(start);
            self.assertion(written, if self.mode == Mode::Linear { written } else { edge });
        } else if let Some((_, anchor)) =
            [("A", "^"), ("z", "$")].into_iter().find(|(letter, _)| skip(&mut self.rest, letter))
        {
            self.note(Syntax::Rust);
            self.assertion(anchor, anchor);
        } else if let Some(name) = enclosed(&mut self.rest, "k<", ">", is_in_name) {
            self.back_reference(name, start);
        } else if self.rest.starts_with(|c| ('1'..='9').contains(&c)) {
            self.rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
            self.back_reference(&self.since(start)[1..], start);
        } else {
            let (item, syntax) = escape::read(&mut self.rest, false)?;
            self.class(Class::of(item), syntax, start);
        }
        Ok(())
    }

    fn back_reference(&mut self, name: &'p str, start: &'p str) {
        self.references.push(name);
        self.out.beyond_linear = Some("a back-reference");
        if self.flags.has('i') {
            self.note(Syntax::Untranslatable);
        }
        let by_name = || Some(self.captures.iter().position(|own| *own == name)? + 1);
        let number =
            (self.mode == Mode::Backtracking).then(|| name.parse().ok().or_else(by_name)).flatten();
        let is_closed = |&number: &usize| {
            number <= self.captures.len()
                && self.groups.iter().all(|open| open.number != Some(number))
        };
        // In ECMA-262, a reference to a group that has not matched matches the empty text.
        let flag = if self.flags.has('i') { "i" } else { "" };
        let engine = number.filter(is_closed).map_or_else(
            || NOTHING.to_owned(),
            |number| format!(r"(?{flag}:(?({number})\{number}|))"),
        );
        self.atom(self.since(start), &engine);
    }

    fn open_group(&mut self, start: &'p str) -> Result<(), String> {
        let (outer_flags, mut atom, earlier) = (self.flags, self.here(), self.captures.len());
        let is_in_flags = |c| Flags::LETTERS.contains(c) || c == '-';
        if ["?=", "?!", "?<=", "?<!"].into_iter().any(|opening| skip(&mut self.rest, opening)) {
            self.out.beyond_linear = Some("a look-around");
            atom.is_repeatable = false;
            self.write(self.since(start), self.since(start));
        } else if let Some(change) = enclosed(&mut self.rest, "?", ":", is_in_flags) {
            self.note(if change.is_empty() { Syntax::Unicode } else { Syntax::Rust });
            self.flags = self.flags.with(change);
            self.write("(?:", "(?:");
        } else if let Some(change) =
            enclosed(&mut self.rest, "?", ")", is_in_flags).filter(|change| !change.is_empty())
        {
            self.note(Syntax::Rust);
            (self.flags, self.last) = (self.flags.with(change), None);
            return Ok(());
        } else if let Some(name) = ["?<", "?P<"]
            .into_iter()
            .find_map(|opening| enclosed(&mut self.rest, opening, ">", is_in_name))
        {
            let is_identifier =
                name.starts_with(|c: char| !c.is_numeric()) && !name.contains(['.', '[', ']']);
            // Only a short list is searched, so that checking any text takes linear time.
            let is_new = !self.captures.iter().take(64).any(|other| *other == name);
            let is_ecma = is_identifier && is_new && start.starts_with("(?<");
            self.note(if is_ecma { Syntax::Unicode } else { Syntax::Rust });
            self.captures.push(if is_ecma { name } else { "" });
            self.write(if is_ecma { self.since(start) } else { "(" }, "(");
        } else if self.rest.starts_with('?') || self.since(start) != "(" {
            return Err("it has an unknown kind of group".to_owned());
        } else {
            self.captures.push("");
            self.write("(", "(");
        }
        let number = Some(self.captures.len()).filter(|&count| count > earlier);
        self.groups.push(Group { atom, outer_flags, number });
        self.last = None;
        Ok(())
    }

    /// Reads up to and including the `]`.
    fn read_class(&mut self) -> Result<(Class, Syntax), String> {
        let mut class = Class { is_negated: skip(&mut self.rest, "^"), items: Vec::new() };
        let mut syntax = if self.flags.has('x') { Syntax::Rust } else { Syntax::Unicode };
        let single = |letter: char| Item::Range((letter.into(), letter.into()));
        // In ECMA-262, `[]` is an empty class. In Rust, `[]a]` holds a `]`.
        if self.rest.strip_prefix(']').is_some_and(closes_a_class) {
            next(&mut self.rest);
            class.items.push(single(']'));
            syntax = Syntax::Rust;
        }
        while !(self.skip_comments() && skip(&mut self.rest, "]")) {
            let mut after = self.rest;
            let name = enclosed(&mut after, "[:", ":]", |c| c.is_ascii_lowercase() || c == '^');
            if let Some(ranges) = name.and_then(class::posix) {
                class.items.extend(ranges.into_iter().map(Item::Range));
                (self.rest, syntax) = (after, syntax.max(Syntax::Rust));
                continue;
            }
            let first = self.read_member(&mut syntax)?;
            if self.rest.starts_with("-]") || !skip(&mut self.rest, "-") {
                class.items.push(first);
                continue;
            }
            match (first, self.read_member(&mut syntax)?) {
                (Item::Range((from, _)), Item::Range((to, _))) if from > to => {
                    return Err("it has a range that runs backwards".to_owned());
                }
                (Item::Range((from, _)), Item::Range((to, _))) => {
                    class.items.push(Item::Range((from, to)));
                }
                // Beside `\w`, as in `[\w-.]`, it makes no range.
                (first, second) => {
                    class.items.extend([first, single('-'), second]);
                    syntax = syntax.max(Syntax::Legacy);
                }
            }
        }
        Ok((class, syntax))
    }

    fn read_member(&mut self, syntax: &mut Syntax) -> Result<Item, String> {
        let letter = next(&mut self.rest).ok_or("it has a `[` that is not closed")?;
        if letter != '\\' {
            return Ok(Item::Range((letter.into(), letter.into())));
        }
        let (item, own) = escape::read(&mut self.rest, true)?;
        *syntax = own.max(*syntax);
        Ok(item)
    }

    /// Writes a piece that matches one character. It was read from `start` on.
    #[cold]
    fn class(&mut self, mut class: Class, syntax: Syntax, start: &'p str) {
        self.note(syntax);
        if class.items.iter().any(|item| matches!(item, Item::Property(_))) {
            self.out.beyond_linear = Some("a Unicode class");
        }
        if self.mode == Mode::Check {
            return self.atom("", "");
        }
        let has_other_case = self.flags.has('i') && class.ignore_case();
        let ecma = match class.items[..] {
            _ if syntax == Syntax::Unicode && !has_other_case => self.since(start).to_owned(),
            [Item::Range((code, _))] if !start.starts_with('[') => {
                ecma_char(code, SYNTAX_CHARACTERS)
            }
            _ => class.to_ecma(),
        };
        self.atom(&ecma, &class.to_engine());
    }

    fn atom(&mut self, ecma: &str, engine: &str) {
        self.last = Some(self.here());
        self.write(ecma, engine);
    }

    fn assertion(&mut self, ecma: &str, engine: &str) {
        self.last = Some(Atom { is_repeatable: false, ..self.here() });
        self.write(ecma, engine);
    }

    fn here(&self) -> Atom {
        Atom { starts: (self.out.ecma.len(), self.out.engine.len()), is_repeatable: true }
    }

    fn write(&mut self, ecma: &str, engine: &str) {
        if self.mode != Mode::Check {
            self.out.ecma.push_str(ecma);
            self.out.engine.push_str(engine);
        }
    }

    fn note(&mut self, syntax: Syntax) {
        self.out.syntax = self.out.syntax.max(syntax);
    }

    /// What has been read of `start`, which is an earlier value of `rest`.
    fn since(&self, start: &'p str) -> &'p str {
        &start[..start.len() - self.rest.len()]
    }

    fn finish(self) -> Result<Translation, String> {
        if !self.groups.is_empty() {
            return Err("it has a `(` that is not closed".to_owned());
        }
        let names: HashSet<&str> = self.captures.iter().copied().collect();
        let exists = |name: &str| {
            name.parse().map_or_else(
                |_| !name.is_empty() && names.contains(name),
                |number: usize| number <= self.captures.len(),
            )
        };
        match self.references.iter().find(|name| !exists(name)) {
            Some(name) => Err(format!("it refers to the group `{name}`, which it does not have")),
            None => Ok(self.out),
        }
    }
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || "_$.[]".contains(letter)
}

/// Whether `rest` has a `]` that no `[` has opened.
fn closes_a_class(mut rest: &str) -> bool {
    loop {
        match next(&mut rest) {
            Some('\\') => drop(next(&mut rest)),
            Some(']') => return true,
            Some('[') | None => return false,
            Some(_) => {}
        }
    }
}
