//! The two files that the servers with 100 tools return.

use std::sync::LazyLock;

/// A megabyte that does not repeat.
pub static PICTURE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let next = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    std::iter::successors(Some(1), next)
        .map(|state| state.to_be_bytes()[0])
        .take(1_000_000)
        .collect()
});

/// About 40 KB of Rust.
pub static SOURCE: LazyLock<String> = LazyLock::new(|| {
    include_str!("workload.rs")
        .chars()
        .chain(include_str!("hundred.rs").chars())
        .cycle()
        .take(40_000)
        .collect()
});
