//! `TRYBUILD=overwrite cargo test -p ui-tests` rewrites the snapshots.
//!
//! The cases are built as a project of their own, and so with the library's default features.

#[test]
fn odd_but_legal_code_compiles_and_runs() {
    trybuild::TestCases::new().pass("pass/*.rs");
}

#[test]
fn each_mistake_is_one_error_in_our_words() {
    trybuild::TestCases::new().compile_fail("fail/ours/*.rs");
}

// It must come first, or `#[test]` does not see the `ignore`.
#[rustversion::attr(not(stable(1.95)), ignore = "the snapshots hold the wording of Rust 1.95")]
#[test]
fn each_mistake_is_one_error_in_the_compilers_words() {
    trybuild::TestCases::new().compile_fail("fail/compiler/*.rs");
}
