//! The flat storage of a parsed JSON text.

use std::ops::{Deref, DerefMut};

use super::spares::NODES;

/// One value or object key. A container is followed by its descendants, in document order.
#[derive(Clone, Copy, Debug)]
pub(super) enum Node {
    Null,
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    Float(f64),
    /// A string that stands in the source as it is.
    Borrowed(Span),
    /// A string that had to be unescaped.
    Copied(Span),
    /// `end` is the index of the first node after the container.
    Array {
        len: u32,
        end: u32,
    },
    Object {
        len: u32,
        end: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub(super) start: u32,
    pub(super) end: u32,
}

/// A list whose memory goes on to a later document.
#[derive(Clone, Debug, Default)]
pub(super) struct Nodes(Vec<Node>);

impl Nodes {
    pub(super) fn with_capacity(capacity: usize) -> Self {
        let mut nodes = Self::default();
        NODES.reserve_exact(&mut nodes, capacity);
        nodes
    }
}

impl Deref for Nodes {
    type Target = Vec<Node>;

    #[inline]
    fn deref(&self) -> &Vec<Node> {
        &self.0
    }
}

impl DerefMut for Nodes {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<Node> {
        &mut self.0
    }
}

impl Drop for Nodes {
    #[inline(never)]
    fn drop(&mut self) {
        NODES.offer(self);
    }
}

/// A parsed JSON text that borrows from its source.
#[derive(Clone, Debug, Default)]
pub(crate) struct Document<'s> {
    pub(super) source: &'s str,
    pub(super) copied: String,
    pub(super) nodes: Nodes,
    /// For each object that repeats a key, the index of the value under the repeat.
    pub(super) duplicates: Vec<u32>,
}

impl Document<'_> {
    /// Copies the source into the document. `None` if the two are larger than 4 GiB.
    pub(crate) fn into_owned(mut self) -> Option<Document<'static>> {
        let shift = u32::try_from(self.copied.len()).ok()?;
        self.copied.push_str(self.source);
        for node in self.nodes.iter_mut() {
            if let Node::Borrowed(Span { start, end }) = *node {
                *node = Node::Copied(Span { end: end.checked_add(shift)?, start: start + shift });
            }
        }
        let Self { copied, nodes, duplicates, .. } = self;
        Some(Document { source: "", copied, nodes, duplicates })
    }

    #[inline]
    pub(super) fn node(&self, index: u32) -> Node {
        self.nodes.get(index as usize).copied().unwrap_or(Node::Null)
    }

    /// The index of the node that follows the value at `index` and its descendants.
    #[inline]
    pub(super) fn after(&self, index: u32) -> u32 {
        match self.node(index) {
            Node::Array { end, .. } | Node::Object { end, .. } => end,
            _ => index + 1,
        }
    }

    /// Whether the key at `index` is `text`. The lengths are compared first, which is cheaper.
    #[inline]
    pub(super) fn equals(&self, index: u32, text: &str) -> bool {
        let node = self.node(index);
        let (Node::Borrowed(span) | Node::Copied(span)) = node else { return false };
        (span.end - span.start) as usize == text.len() && self.text(node) == text
    }

    /// The text of a string node; empty for any other.
    #[inline]
    pub(super) fn text(&self, node: Node) -> &str {
        let (store, span) = match node {
            Node::Borrowed(span) => (self.source, span),
            Node::Copied(span) => (self.copied.as_str(), span),
            _ => return "",
        };
        store.get(span.start as usize..span.end as usize).unwrap_or_default()
    }
}
