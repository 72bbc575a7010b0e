//! Changed copies of a document, which show how serde reads it. They share its source.

use super::document::{Document, Node, Nodes, Span};
use super::{Json, Position, Shape};

impl<'a> Json<'a> {
    /// Its whole document, in which the keys of these members are numbers. No position changes.
    pub(crate) fn with_integer_keys(self, members: &[Position]) -> Document<'a> {
        let mut copy = self.document().clone();
        for key in members.iter().map(|&member| self.at(member).key()) {
            let text = key.as_str().unwrap_or_default();
            // Only the plain spelling, or `"1"` and `"01"` would overwrite each other.
            copy.nodes[key.position().0 as usize] = match (text.parse::<u64>(), text.parse::<i64>())
            {
                (Ok(number), _) if number.to_string() == text => Node::Unsigned(number),
                (_, Ok(number)) if number.to_string() == text => Node::Signed(number),
                _ => continue,
            };
        }
        copy
    }

    /// Its whole document, in which these members have an empty name, which no field takes. No position changes.
    pub(crate) fn with_blank_keys(self, members: &[Position]) -> Document<'a> {
        let mut copy = self.document().clone();
        for &member in members {
            copy.nodes[self.at(member).key().position().0 as usize] =
                Node::Borrowed(Span { start: 0, end: 0 });
        }
        copy
    }

    /// This value, with each of these members once more at the end of its object. They must be in order.
    pub(crate) fn with_repeats(self, members: &[Position]) -> Document<'a> {
        let mut nodes = Nodes::default();
        self.append_with_repeats(members, &mut nodes);
        let Document { source, copied, .. } = self.document();
        Document { source, copied: copied.clone(), nodes, ..Document::default() }
    }

    fn append_with_repeats(self, members: &[Position], nodes: &mut Vec<Node>) {
        let (index, count) = (nodes.len(), |count| u32::try_from(count).unwrap_or(u32::MAX));
        nodes.push(self.document().node(self.position().0));
        nodes[index] = match self.shape() {
            Shape::Array(items) => {
                items.for_each(|item| item.append_with_repeats(members, nodes));
                Node::Array { len: count(items.len()), end: count(nodes.len()) }
            }
            Shape::Object(entries) => {
                let once = entries.map(|(_, value)| (value, members));
                let is_repeated =
                    |value: &Json<'_>| members.binary_search(&value.position()).is_ok();
                let again = entries
                    .map(|(_, value)| value)
                    .filter(is_repeated)
                    .map(|value| (value, &[][..]));
                let mut len = 0;
                for (value, within) in once.chain(again) {
                    value.key().append_with_repeats(&[], nodes);
                    value.append_with_repeats(within, nodes);
                    len += 1;
                }
                Node::Object { len, end: count(nodes.len()) }
            }
            _ => return,
        };
    }
}
