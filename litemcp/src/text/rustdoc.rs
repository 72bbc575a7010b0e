//! Turns a doc comment into the Markdown that a reader of its rendered page would see.

/// The words after a code fence that mean something only to rustdoc.
const RUST_FENCES: [&str; 8] = [
    "",
    "rust",
    "no_run",
    "ignore",
    "should_panic",
    "compile_fail",
    "standalone_crate",
    "test_harness",
];

/// Removes the stars of a block comment, the hidden lines of examples, and links that do not lead to the web.
#[cold]
pub(crate) fn render(text: &mut String) {
    if !text.contains(['[', '*']) && !text.contains("```") {
        return;
    }
    let lines = without_stars(text);
    let targets: Vec<_> = lines.iter().filter_map(|line| definition(line)).collect();
    let (mut out, mut prose, mut fence) = (String::new(), String::new(), None);
    for line in &lines {
        let code = line.trim_start();
        let ticks = code.len() - code.trim_start_matches('`').len();
        match fence {
            None if ticks >= 3 && !code[ticks..].contains('`') => {
                let is_rust = code[ticks..]
                    .split([',', ' '])
                    .all(|word| RUST_FENCES.contains(&word) || word.starts_with("edition"));
                fence = Some((ticks, is_rust));
                write_prose(&std::mem::take(&mut prose), &targets, &mut out);
                out += if is_rust { &line[..line.len() - code.len() + ticks] } else { line };
            }
            None => {
                prose.extend([*line, "\n"].into_iter().filter(|_| definition(line).is_none()));
                continue;
            }
            Some((_, true)) if code == "#" || code.starts_with("# ") => continue,
            Some((_, true)) if code.starts_with("##") => out += &line.replacen('#', "", 1),
            Some((opening, _)) => {
                fence = fence.filter(|_| ticks < opening);
                out += line;
            }
        }
        out.push('\n');
    }
    write_prose(&prose, &targets, &mut out);
    out.trim().clone_into(text);
}

/// The star of a block comment stands under that of its `/**`, and so after an odd indent. A bullet does not.
/// The first line has lost its indent.
fn without_stars(text: &str) -> Vec<&str> {
    fn after_star(line: &str) -> Option<&str> {
        let rest = line.trim_start().strip_prefix('*')?;
        rest.strip_prefix(' ').or(rest.is_empty().then_some(rest))
    }
    let has_star = |line: &str| {
        line.split('*').next().unwrap_or_default().matches(' ').count() % 2 == 1
            && after_star(line).is_some()
    };
    let is_block = text.lines().skip(1).all(has_star);
    text.lines().map(|line| after_star(line).filter(|_| is_block).unwrap_or(line)).collect()
}

/// The label and the target in a line such as `[spec]: https://example.com`.
fn definition(line: &str) -> Option<(&str, &str)> {
    let (label, target) = line.trim().strip_prefix('[')?.split_once("]: ")?;
    (!label.contains(']') && !target.contains(' ') && target.contains([':', '/', '.', '#']))
        .then_some((label, target))
}

#[cold]
fn write_prose<'t>(mut rest: &'t str, targets: &[(&str, &'t str)], out: &mut String) {
    while let Some(start) = rest.find(['[', '`', '\\']) {
        *out += &rest[..start];
        rest = &rest[start..];
        if let Some((shown, target, after)) = link(rest, targets) {
            if target.contains("://") || target.starts_with("mailto:") {
                out.extend(["[", shown, "](", target, ")"]);
            } else {
                // The page leaves out a prefix such as `struct@`.
                let (ticks, name) = shown.split_at(usize::from(shown.starts_with('`')));
                out.extend([
                    ticks,
                    name.split_once('@').filter(|_| shown == target).map_or(name, |(_, name)| name),
                ]);
            }
            rest = after;
        } else {
            let end = code_span_len(rest).unwrap_or(if rest.starts_with("\\[") { 2 } else { 1 });
            *out += &rest[..end];
            rest = &rest[end..];
        }
    }
    *out += rest;
}

fn code_span_len(text: &str) -> Option<usize> {
    let ticks = text.len() - text.trim_start_matches('`').len();
    (ticks > 0).then(|| text[ticks..].find(&text[..ticks]).map_or(ticks, |end| end + 2 * ticks))
}

/// The text and the target of the link that `text` starts with, and what follows it.
fn link<'t>(text: &'t str, targets: &[(&str, &'t str)]) -> Option<(&'t str, &'t str, &'t str)> {
    let (shown, after) = enclosed(text, '[', ']')?;
    if let Some((target, after)) = enclosed(after, '(', ')')
        .filter(|(target, _)| !target.contains(' ') || target.contains('"'))
    {
        return Some((shown, target, after));
    }
    let (label, after) = enclosed(after, '[', ']').map_or((shown, after), |(label, after)| {
        (if label.is_empty() { shown } else { label }, after)
    });
    let defined =
        targets.iter().find(|(own, _)| own.eq_ignore_ascii_case(label)).map(|(_, target)| *target);
    // Other brackets, as in `[1, 5]` or `a[i]`, are text.
    let is_item = (label.len() > 2 && label.starts_with('`') && label.ends_with('`'))
        || (label.contains("::") && !label.contains(' ') && label.starts_with(char::is_alphabetic));
    Some((shown, defined.or(is_item.then_some(label))?, after))
}

fn enclosed(text: &str, open: char, close: char) -> Option<(&str, &str)> {
    let (inner, mut depth) = (text.strip_prefix(open)?, 1);
    let end = inner.find(|c| {
        depth += i32::from(c == open) - i32::from(c == close);
        depth == 0
    })?;
    Some((&inner[..end], &inner[end + 1..]))
}
