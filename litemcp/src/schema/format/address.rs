//! Identifiers and addresses: RFC 4122, RFC 5321 and RFC 3986.

use std::net::{Ipv4Addr, Ipv6Addr};

pub(super) fn is_ipv4(text: &str) -> bool {
    text.parse::<Ipv4Addr>().is_ok()
}

pub(super) fn is_ipv6(text: &str) -> bool {
    text.parse::<Ipv6Addr>().is_ok()
}

pub(super) fn is_uuid(text: &str) -> bool {
    let fits = |(index, byte): (usize, u8)| match index {
        8 | 13 | 18 | 23 => byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    text.len() == 36 && text.bytes().enumerate().all(fits)
}

fn is_alphanumeric_or(text: &str, others: &[u8]) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || others.contains(&byte))
}

fn between(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

pub(super) fn is_email(text: &str) -> bool {
    let Some((local, domain)) = text.rsplit_once('@') else { return false };
    let is_atom = |atom: &str| !atom.is_empty() && is_alphanumeric_or(atom, b"!#$%&'*+-/=?^_`{|}~");
    let local_fits = match between(local, '"', '"') {
        Some(quoted) => is_quoted_text(quoted),
        None => local.split('.').all(is_atom),
    };
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && is_alphanumeric_or(label, b"-")
            && label.trim_matches('-') == label
    };
    let domain_fits = match between(domain, '[', ']') {
        Some(literal) => literal.strip_prefix("IPv6:").map_or_else(|| is_ipv4(literal), is_ipv6),
        None => domain.len() <= 253 && domain.split('.').all(is_label),
    };
    local.len() <= 64 && local_fits && domain_fits
}

fn is_quoted_text(text: &str) -> bool {
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        let literal = match byte {
            b'"' => None,
            b'\\' => bytes.next(),
            _ => Some(byte),
        };
        if !matches!(literal, Some(b' '..=b'~')) {
            return false;
        }
    }
    true
}

pub(super) fn is_uri(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once(':') else { return false };
    let (rest, fragment) = rest.split_once('#').unwrap_or((rest, ""));
    let (authority, path_and_query) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len())),
        None => ("", rest),
    };
    scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && is_alphanumeric_or(scheme, b"+-.")
        && is_authority(authority)
        && is_component(path_and_query, b":@/?")
        && is_component(fragment, b":@/?")
}

fn is_authority(text: &str) -> bool {
    let (user, address) = text.split_once('@').unwrap_or(("", text));
    let (host, port) = match address.rsplit_once(':') {
        Some((host, port)) if !port.contains(']') => (host, port),
        _ => (address, ""),
    };
    let is_future_address = |literal: &str| {
        let parts = literal.strip_prefix(['v', 'V']).and_then(|rest| rest.split_once('.'));
        parts.is_some_and(|(version, rest)| {
            !version.is_empty()
                && version.bytes().all(|byte| byte.is_ascii_hexdigit())
                && !rest.is_empty()
                && !rest.contains('%')
                && is_component(rest, b":")
        })
    };
    let host_fits = match between(host, '[', ']') {
        Some(literal) => is_ipv6(literal) || is_future_address(literal),
        None => is_component(host, b""),
    };
    host_fits && is_component(user, b":") && port.bytes().all(|byte| byte.is_ascii_digit())
}

/// Unreserved characters, sub-delimiters, `%XX` escapes, and `others`.
fn is_component(text: &str, others: &[u8]) -> bool {
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        let fits = match byte {
            b'%' => (0..2).all(|_| bytes.next().is_some_and(|digit| digit.is_ascii_hexdigit())),
            _ => {
                byte.is_ascii_alphanumeric()
                    || b"-._~!$&'()*+,;=".contains(&byte)
                    || others.contains(&byte)
            }
        };
        if !fits {
            return false;
        }
    }
    true
}
