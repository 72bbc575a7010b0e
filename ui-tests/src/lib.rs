//! A dependency with a tool of its own, for the cases that link one.

/// Comes from another package.
#[litemcp::tool]
pub fn from_a_dependency() {}
