//! Finds the few templates that may match a URI, without trying each of them.
//!
//! It is a trie of their literal bytes, in which a variable matches anything. It ignores case and
//! escapes, so it may let through a template that then fails, but never holds back one that matches.

use std::collections::HashSet;

use super::parsed::{Unit, Uri};

/// A template's bytes, with `None` for each variable.
pub(crate) type Literals = Vec<Option<u8>>;

pub(crate) fn literals_of(uri: &Uri) -> Literals {
    let byte = |&unit| match unit {
        Unit::Plain(byte) | Unit::Escaped(byte) => Some(byte.to_ascii_lowercase()),
        Unit::Variable(_) => None,
    };
    uri.units.iter().map(byte).collect()
}

/// The root is the node 0.
pub(crate) struct Prefilter(Vec<Node>);

#[derive(Default)]
struct Node {
    edges: Vec<(Option<u8>, usize)>,
    /// The templates that end here, by their index.
    ends: Vec<usize>,
}

impl Prefilter {
    pub(crate) fn new() -> Self {
        Self(vec![Node::default()])
    }

    fn next(&self, node: usize, step: Option<u8>) -> Option<usize> {
        self.0[node].edges.iter().find(|(own, _)| *own == step).map(|&(_, target)| target)
    }

    pub(crate) fn insert(&mut self, form: &Literals, template: usize) {
        let mut node = 0;
        for &step in form {
            node = self.next(node, step).unwrap_or_else(|| {
                let new = self.0.len();
                self.0[node].edges.push((step, new));
                self.0.push(Node::default());
                new
            });
        }
        self.0[node].ends.push(template);
    }

    pub(crate) fn candidates(&self, uri: &Uri) -> Vec<usize> {
        // A variable can go on for ever, so its node stays reached. Others last for one byte.
        let (mut in_variable, mut in_literal) = (HashSet::new(), vec![0]);
        // For each byte, where it leads from the nodes of `in_variable`.
        let mut exits = vec![Vec::new(); 256];
        for byte in literals_of(uri).into_iter().flatten() {
            in_literal =
                in_literal.into_iter().filter_map(|node| self.next(node, Some(byte))).collect();
            in_literal.extend_from_slice(&exits[usize::from(byte)]);
            for &node in &in_literal {
                let Some(variable) = self.next(node, None).filter(|&own| in_variable.insert(own))
                else {
                    continue;
                };
                for &(step, target) in &self.0[variable].edges {
                    step.inspect(|&byte| exits[usize::from(byte)].push(target));
                }
            }
        }
        in_literal.extend(in_variable);
        in_literal.into_iter().flat_map(|node| &self.0[node].ends).copied().collect()
    }
}
