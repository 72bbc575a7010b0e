//! Makes a document of one value of another.

use super::document::{Document, Node, Nodes, Span};
use super::{Json, Shape};

impl Json<'_> {
    /// A copy that borrows nothing, and so can outlive its request. It lacks the member `except`.
    pub(crate) fn copy(self, except: Option<&str>) -> Document<'static> {
        let (nodes, copied) = (Nodes::with_capacity(self.node_count()), String::with_capacity(128));
        let mut copy = Document { copied, nodes, ..Document::default() };
        self.append_to(&mut copy, except);
        copy
    }

    /// No count overflows, since a part of a document is no larger than the whole.
    #[expect(clippy::cast_possible_truncation)]
    fn append_to(self, copy: &mut Document<'_>, except: Option<&str>) {
        let (original, index) = (self.document(), copy.nodes.len());
        copy.nodes.push(original.node(self.position().0));
        copy.nodes[index] = match self.shape() {
            Shape::String(text) => {
                let start = copy.copied.len() as u32;
                copy.copied.push_str(text);
                Node::Copied(Span { start, end: copy.copied.len() as u32 })
            }
            Shape::Array(items) => {
                items.for_each(|item| item.append_to(copy, None));
                Node::Array { len: items.len() as u32, end: copy.nodes.len() as u32 }
            }
            Shape::Object(entries) => {
                let mut len = 0;
                for (_, value) in entries.filter(|&(key, _)| Some(key) != except) {
                    value.key().append_to(copy, None);
                    value.append_to(copy, None);
                    len += 1;
                }
                Node::Object { len, end: copy.nodes.len() as u32 }
            }
            Shape::Null | Shape::Bool(_) | Shape::Number(_) => return,
        };
    }
}
