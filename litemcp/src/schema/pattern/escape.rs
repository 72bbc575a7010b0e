//! Reads the escapes that stand for characters, inside a class or outside.

use super::class::Item;

pub(super) const SYNTAX_CHARACTERS: &str = r"^$\.*+?()[]{}|";

/// The narrowest syntax that a pattern, or a piece of one, belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Syntax {
    /// ECMA-262 with the `u` flag.
    Unicode,
    /// ECMA-262 without it, which allows needless escapes and lone brackets.
    Legacy,
    /// That of Rust's `regex` crate.
    Rust,
    /// Also that, but with a construct that we cannot write in ECMA-262.
    Untranslatable,
}

/// The general categories and binary properties, which ECMA-262 names without a prefix. Any other
/// bare name is a script.
const BARE_PROPERTIES: &str = "ASCII ASCII_Hex_Digit AHex Alpha Alphabetic Any Assigned Bidi_Control \
    Bidi_Mirrored Case_Ignorable Cased Cased_Letter Changes_When_Casefolded Changes_When_Casemapped \
    Changes_When_Lowercased Changes_When_Titlecased Changes_When_Uppercased Close_Punctuation \
    Combining_Mark Connector_Punctuation Control Currency_Symbol Dash Dash_Punctuation Decimal_Number \
    Default_Ignorable_Code_Point Deprecated Diacritic Emoji Emoji_Component Emoji_Modifier \
    Emoji_Modifier_Base Emoji_Presentation Enclosing_Mark Extended_Pictographic Extender \
    Final_Punctuation Format Grapheme_Base Grapheme_Extend Hex Hex_Digit ID_Continue ID_Start IDC IDS \
    Ideographic Initial_Punctuation Join_Control Letter Letter_Number Line_Separator Lower Lowercase \
    Lowercase_Letter Mark Math Math_Symbol Modifier_Letter Modifier_Symbol Noncharacter_Code_Point \
    Nonspacing_Mark Number Open_Punctuation Other Other_Letter Other_Number Other_Punctuation \
    Other_Symbol Paragraph_Separator Pattern_Syntax Pattern_White_Space Private_Use Punctuation \
    Quotation_Mark Radical Regional_Indicator Sentence_Terminal Separator Soft_Dotted Space_Separator \
    Spacing_Mark Surrogate Symbol Terminal_Punctuation Titlecase_Letter Unassigned Unified_Ideograph \
    Upper Uppercase Uppercase_Letter Variation_Selector White_Space XID_Continue XID_Start XIDC XIDS \
    cntrl digit punct space";

/// Reads what follows a backslash, and moves `rest` past it.
#[cold]
pub(super) fn read(rest: &mut &str, in_class: bool) -> Result<(Item, Syntax), String> {
    let letter = next(rest).ok_or("it ends in a backslash")?;
    let unknown = || format!(r"`\{letter}` is no valid escape there");
    let (code, syntax) = match letter {
        'd' | 'D' | 'w' | 'W' | 's' | 'S' => return Ok((Item::Named(letter), Syntax::Unicode)),
        'p' | 'P' => return property(letter, rest).ok_or_else(unknown),
        '0' if !rest.starts_with(|c: char| c.is_ascii_digit()) => (0, Syntax::Unicode),
        'a' => (0x7, Syntax::Rust),
        'b' if in_class => (0x8, Syntax::Unicode),
        't' => (0x9, Syntax::Unicode),
        'n' => (0xA, Syntax::Unicode),
        'v' => (0xB, Syntax::Unicode),
        'f' => (0xC, Syntax::Unicode),
        'r' => (0xD, Syntax::Unicode),
        'c' => {
            let control = next(rest).filter(char::is_ascii_alphabetic).ok_or_else(unknown)?;
            (u32::from(control) % 32, Syntax::Unicode)
        }
        'x' | 'u' | 'U' => code_point(letter, rest).ok_or_else(unknown)?,
        _ if letter.is_ascii_alphanumeric() => return Err(unknown()),
        _ if SYNTAX_CHARACTERS.contains(letter) || letter == '/' || (in_class && letter == '-') => {
            (letter.into(), Syntax::Unicode)
        }
        _ => (letter.into(), Syntax::Legacy),
    };
    Ok((Item::Range((code, code)), syntax))
}

pub(super) fn next(rest: &mut &str) -> Option<char> {
    let mut chars = rest.chars();
    let first = chars.next();
    *rest = chars.as_str();
    first
}

pub(super) fn skip(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

/// What stands between `open` and `close`, if it has only such characters.
pub(super) fn enclosed<'t>(
    rest: &mut &'t str,
    open: &str,
    close: &str,
    fits: fn(char) -> bool,
) -> Option<&'t str> {
    let inside = rest.strip_prefix(open)?;
    let (inside, after) = inside.split_at(inside.find(|c| !fits(c))?);
    *rest = after.strip_prefix(close)?;
    Some(inside)
}

fn code_point(letter: char, rest: &mut &str) -> Option<(u32, Syntax)> {
    let is_code = |&code: &u32| code <= u32::from(char::MAX);
    if let Some(digits) = enclosed(rest, "{", "}", |c| c.is_ascii_hexdigit()) {
        let code = u32::from_str_radix(digits, 16).ok().filter(is_code)?;
        return Some((code, if letter == 'u' { Syntax::Unicode } else { Syntax::Rust }));
    }
    match letter {
        'x' => Some((hex(rest, 2)?, Syntax::Unicode)),
        'U' => Some((hex(rest, 8).filter(is_code)?, Syntax::Rust)),
        _ => {
            let (high, mut after) = (hex(rest, 4)?, *rest);
            if (0xD800..0xDC00).contains(&high)
                && skip(&mut after, r"\u")
                && let Some(low @ 0xDC00..0xE000) = hex(&mut after, 4)
            {
                *rest = after;
                return Some((0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00), Syntax::Unicode));
            }
            Some((high, Syntax::Unicode))
        }
    }
}

fn hex(rest: &mut &str, length: usize) -> Option<u32> {
    let (digits, after) = rest.split_at_checked(length)?;
    *rest = after;
    digits.chars().try_fold(0, |value, digit| Some(value << 4 | digit.to_digit(16)?))
}

fn property(letter: char, rest: &mut &str) -> Option<(Item, Syntax)> {
    let braced = enclosed(rest, "{", "}", |c| c.is_ascii_alphanumeric() || "_=".contains(c));
    let (name, syntax) = match braced.filter(|name| !name.is_empty()) {
        None => (next(rest).filter(char::is_ascii_uppercase)?.to_string(), Syntax::Rust),
        Some(name)
            if name.len() <= 2
                || name.contains('=')
                || BARE_PROPERTIES.split(' ').any(|bare| bare == name) =>
        {
            (name.to_owned(), Syntax::Unicode)
        }
        Some(name) if name.starts_with(|c: char| c.is_ascii_uppercase()) => {
            (format!("Script={name}"), Syntax::Rust)
        }
        Some(name) => (name.to_owned(), Syntax::Untranslatable),
    };
    Some((Item::Property(format!(r"\{letter}{{{name}}}")), syntax))
}
