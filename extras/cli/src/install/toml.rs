//! Settings in TOML.

use std::fmt;

use serde_json::Value;
use toml_edit::visit_mut::{VisitMut, visit_table_mut};
use toml_edit::{Array, Decor, DocumentMut, Item, RawString, Table, TableLike};

use super::Members;
use super::place::Servers;

pub(super) struct Toml {
    document: DocumentMut,
    /// The key of the servers.
    section: &'static str,
    original: String,
}

impl Toml {
    pub(super) fn parse(text: &str, section: &'static str) -> Result<Self, String> {
        let document = text.parse().map_err(|why| format!("it is not valid TOML: {why}"))?;
        Ok(Self { document, section, original: text.to_owned() })
    }

    /// Those that have a header in the file, in no order.
    fn visit_headers(&mut self, visit: impl FnMut(&mut Table)) {
        struct Headers<F>(F);

        impl<F: FnMut(&mut Table)> VisitMut for Headers<F> {
            fn visit_table_mut(&mut self, table: &mut Table) {
                if table.position().is_some() && !table.is_implicit() {
                    self.0(table);
                }
                visit_table_mut(self, table);
            }
        }

        visit_table_mut(&mut Headers(visit), self.document.as_table_mut());
    }

    /// Puts comments back where the table at `position` ends.
    fn keep_comments(&mut self, comments: &str, position: Option<isize>) {
        let mut later = Vec::new();
        self.visit_headers(|table| {
            later.extend(table.position().filter(|own| Some(*own) > position));
        });
        match later.into_iter().min() {
            Some(next) => self.visit_headers(|table| {
                if table.position() == Some(next) {
                    prepend(table.decor_mut(), comments);
                }
            }),
            None => self
                .document
                .set_trailing([comments, text(Some(self.document.trailing()))].concat()),
        }
    }
}

impl Servers for Toml {
    fn names(&self) -> Vec<String> {
        let servers = self.document.get(self.section).and_then(Item::as_table_like);
        servers.into_iter().flat_map(TableLike::iter).map(|(name, _)| name.to_owned()).collect()
    }

    fn has_variable(&self, name: &str, key: &str, variable: &str) -> bool {
        self.document
            .get(self.section)
            .and_then(|all| all.get(name)?.get(key)?.get(variable))
            .is_some()
    }

    fn command_of(&self, name: &str) -> Option<Vec<String>> {
        let entry = self.document.get(self.section)?.get(name)?;
        let arguments = entry.get("args").and_then(Item::as_array).into_iter().flatten();
        let words = entry.get("command").and_then(Item::as_value).into_iter().chain(arguments);
        Some(words.filter_map(toml_edit::Value::as_str).map(str::to_owned).collect())
    }

    /// A new table goes to the very end, so that no comment comes to stand in another table than before.
    fn set(&mut self, name: &str, members: &Members) -> Result<(), String> {
        let (is_new, trailing) =
            (self.command_of(name).is_none(), text(Some(self.document.trailing())).to_owned());
        let servers = table_in(self.document.as_table_mut(), self.section)?;
        let entry = table_in(servers, name)?;
        members.iter().try_for_each(|(key, value)| merge(entry, key, value))?;
        if let Some(table) = servers.get_mut(name).and_then(Item::as_table_mut).filter(|_| is_new) {
            table.set_position(Some(isize::MAX));
            table.decor_mut().set_prefix(trailing + "\n");
            self.document.set_trailing("");
        }
        Ok(())
    }

    /// `toml_edit` takes the comments above an entry for a part of it, though they may be about what comes before.
    fn remove(&mut self, name: &str) {
        let Some(section) = self.document.get_mut(self.section) else { return };
        let mut position = section.as_table().and_then(Table::position);
        let Some(servers) = section.as_table_like_mut() else { return };
        let next = servers
            .iter()
            .skip_while(|(key, _)| *key != name)
            .skip(1)
            .find(|(_, item)| item.is_value());
        let next = next.map(|(key, _)| key.to_owned());
        let mut above =
            text(servers.key(name).and_then(|key| key.leaf_decor().prefix())).to_owned();
        match (servers.remove(name), next.and_then(|key| servers.key_mut(&key))) {
            (Some(Item::Table(table)), _) => {
                let own = text(table.decor().prefix());
                (above, position) = (own.trim_end().to_owned() + "\n", table.position());
            }
            (_, Some(mut next)) if above.contains('#') => {
                return prepend(next.leaf_decor_mut(), &above);
            }
            _ => {}
        }
        if above.contains('#') {
            self.keep_comments(&above, position);
        }
    }
}

fn text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

fn prepend(decor: &mut Decor, comments: &str) {
    decor.set_prefix([comments, text(decor.prefix())].concat());
}

fn table_in<'t>(parent: &'t mut dyn TableLike, key: &str) -> Result<&'t mut dyn TableLike, String> {
    if !parent.contains_key(key) {
        // It gets a header once it has a value of its own.
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(key, table.into());
    }
    parent
        .get_mut(key)
        .and_then(Item::as_table_like_mut)
        .ok_or_else(|| format!("its `{key}` is no table"))
}

/// An entry has only strings, lists of them, and tables.
fn merge(table: &mut dyn TableLike, key: &str, value: &Value) -> Result<(), String> {
    let mut new: toml_edit::Value = match value {
        Value::Object(members) => {
            let inner = table_in(table, key)?;
            return members.iter().try_for_each(|(key, value)| merge(inner, key, value));
        }
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect::<Array>().into(),
        text => text.as_str().unwrap_or_default().into(),
    };
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) if strings(old) == strings(&new) => {}
        Some(old) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        None => _ = table.insert(key, new.into()),
    }
    Ok(())
}

fn strings(value: &toml_edit::Value) -> (Option<&str>, Vec<Option<&str>>) {
    (value.as_str(), value.as_array().into_iter().flatten().map(toml_edit::Value::as_str).collect())
}

/// `toml_edit` ends each line with LF. Here a line ends as it did, and a new one as the line before it does.
impl fmt::Display for Toml {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let old: Vec<_> = self.original.split_inclusive('\n').collect();
        let (mut next, mut is_crlf) = (0, old.first().is_some_and(|line| line.ends_with("\r\n")));
        for line in self.document.to_string().lines() {
            let is_same = |other: &&str| other.lines().next() == Some(line);
            // A blank line is too common to tell where we are.
            let reach = if line.is_empty() { 1 } else { usize::MAX };
            if let Some(found) = old[next..].iter().take(reach).position(is_same) {
                next += found + 1;
                is_crlf =
                    old[next - 1].ends_with("\r\n") || (is_crlf && !old[next - 1].ends_with('\n'));
            }
            write!(f, "{line}{}", if is_crlf { "\r\n" } else { "\n" })?;
        }
        Ok(())
    }
}
