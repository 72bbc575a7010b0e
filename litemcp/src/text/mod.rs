//! Small operations on text that several layers share.

pub(crate) mod base64;
pub(crate) mod date;
pub(crate) mod rustdoc;

use std::borrow::Cow;
use std::collections::BinaryHeap;

use crate::json::to_text;

/// Cuts text that came from a peer to a length that is fit for a message.
pub(crate) fn shorten(text: &str, max_chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => Cow::Owned(format!("{}...", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// Cuts a peer's text short, and keeps it from starting a line of its own in a log.
pub(crate) fn fit_for_log(text: &str) -> Cow<'_, str> {
    match shorten(text, 256) {
        Cow::Borrowed(whole) => on_one_line(whole),
        Cow::Owned(short) => on_one_line(&short).into_owned().into(),
    }
}

/// Replaces each character that starts a line or steers a terminal.
pub(crate) fn on_one_line(text: &str) -> Cow<'_, str> {
    let breaks_line = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    if text.contains(breaks_line) {
        text.replace(breaks_line, "\u{fffd}").into()
    } else {
        text.into()
    }
}

/// A peer's text for a message: shortened, escaped and in double quotes.
pub(crate) fn quoted(text: &str) -> String {
    to_text(&*shorten(text, 60))
}

/// `; did you mean "x"?` if one of the candidates is close to `word`, and otherwise nothing.
pub(crate) fn suggestion<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(word, candidates)
        .map(|name| format!("; did you mean {}?", quoted(name)))
        .unwrap_or_default()
}

/// The candidate that `word` is most likely a misspelling of.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const MAX_CANDIDATES: usize = 10_000;
    let word = letters(word);
    let tolerance = word.len().div_ceil(3).min(word.len().saturating_sub(1)).min(3);
    let near = |name| Some((edit_distance(&word, &letters(name), tolerance)?, name));
    candidates.into_iter().take(MAX_CANDIDATES).filter_map(near).min().map(|(_, name)| name)
}

/// Whether `word` is `name` with a slip of the fingers. It allows less than [`nearest`] does, since
/// a wrong "yes" here is an error and not a hint.
pub(crate) fn is_slip_of(word: &str, name: &str) -> bool {
    let (word, name) = (letters(word), letters(name));
    let Some(distance) = edit_distance(&word, &name, 3) else { return false };
    let [word, name] = [word, name].map(|letters| BinaryHeap::from(letters).into_sorted_vec());
    match name.len() {
        0..4 => distance == 0,
        4..8 => distance <= 1 || (distance == 2 && word == name),
        8..16 => distance <= 2,
        _ => true,
    }
}

/// Case and separators are left out, so that `maxResults` finds `max_results`.
fn letters(text: &str) -> Vec<u8> {
    const LONGEST_NAME: usize = 128;
    let bytes = text.bytes().take(LONGEST_NAME).filter(|byte| !b"_- ".contains(byte));
    bytes.map(|byte| byte.to_ascii_lowercase()).collect()
}

/// `None` if it is more than `most`. Trying each edit at the first difference costs at most 3^`most`
/// comparisons, whatever the lengths.
fn edit_distance(from: &[u8], to: &[u8], most: usize) -> Option<usize> {
    if from.len().abs_diff(to.len()) > most {
        return None;
    }
    let same = from.iter().zip(to).take_while(|(one, other)| one == other).count();
    let (from, to) = (&from[same..], &to[same..]);
    let ([_, from_rest @ ..], [_, to_rest @ ..]) = (from, to) else {
        return Some(from.len() + to.len());
    };
    let left = most.checked_sub(1)?;
    let edits = [(from_rest, to_rest), (from_rest, to), (from, to_rest)];
    edits
        .into_iter()
        .filter_map(|(from, to)| edit_distance(from, to, left))
        .min()
        .map(|rest| rest + 1)
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])).collect()
}

/// Decodes `%XX` escapes once.
pub(crate) fn percent_decode(text: &str) -> Option<String> {
    String::from_utf8(unescaped_bytes(text).map(|(byte, _)| byte).collect()).ok()
}

/// Each byte that `text` stands for, and whether it was written as `%XX`. A `%` that starts no
/// escape stands for itself, as in a browser.
pub(crate) fn unescaped_bytes(text: &str) -> impl Iterator<Item = (u8, bool)> {
    let digit =
        |byte: &u8| char::from(*byte).to_digit(16).and_then(|value| u8::try_from(value).ok());
    let mut rest = text.as_bytes();
    std::iter::from_fn(move || {
        if let [b'%', high, low, tail @ ..] = rest
            && let (Some(high), Some(low)) = (digit(high), digit(low))
        {
            rest = tail;
            return Some((high << 4 | low, true));
        }
        rest.split_off_first().map(|&byte| (byte, false))
    })
}
