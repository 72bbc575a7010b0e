//! Sorting where it is not worth its weight: each use of the standard sort, or of a B-tree, adds
//! about 10 KB to a program, and a heap a tenth of that.

use std::collections::BinaryHeap;

pub(crate) fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().collect::<BinaryHeap<_>>().into_sorted_vec()
}
