//! A doc comment is published as a reader of its page would see it.

#![allow(rustdoc::all, clippy::doc_markdown)]

use litemcp::prelude::*;

use crate::support::{builder, client, dispatch, published, request};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[rustfmt::skip]
#[expect(dead_code)]
struct Query {
    /**
     * Words for [`lookup`].
     *
     * * one
     * * two
     */
    text: String,
    /// Either of:
    /// * a [number](std::primitive::u8) in [1, 5]
    /// * `pages[i]`, as in the [manual]
    ///
    /// [manual]: https://example.com/manual
    page: u8,
}

/// Like [`lookup`](crate::docs::lookup), [`struct@Query`], [Self::find] and [this one][`find`], but see
/// [the spec](https://example.com/a_(b)).
///
/// ```no_run
/// # use std::fmt;
/// let all = [`a`];
/// ## shown
/// ```
///
/// ```sh
/// # a comment
/// ```
#[tool]
fn search(_query: Query) {}

#[rustfmt::skip]
mod blocks {
    /** Counts.
     *
     * Twice.
     */
    #[litemcp::tool]
    fn starred() {}

    /**
        Counts.

        Twice.
    */
    #[litemcp::tool]
    fn indented() {}

    #[litemcp::tool(description = "As [`written`](crate::here).")]
    fn written() {}
}

#[test]
fn rustdocs_own_syntax_is_left_out_and_links_to_the_web_stay() {
    let client = client(builder().include(module_path!()));
    let search = published(&client, "search");
    assert_eq!(
        search["description"],
        "Like `lookup`, `Query`, Self::find and this one, but see\n[the spec](https://example.com/a_(b)).\n\n\
         ```\nlet all = [`a`];\n# shown\n```\n\n```sh\n# a comment\n```"
    );
    let fields = &search["inputSchema"]["properties"];
    assert_eq!(fields["text"]["description"], "Words for `lookup`.\n\n* one\n* two");
    assert_eq!(
        fields["page"]["description"],
        "Either of:\n* a number in [1, 5]\n* `pages[i]`, as in the [manual](https://example.com/manual)"
    );
    for name in ["starred", "indented"] {
        assert_eq!(published(&client, name)["description"], "Counts.\n\nTwice.");
    }
    assert_eq!(published(&client, "written")["description"], "As [`written`](crate::here).");
}

#[test]
fn a_server_can_give_its_description_and_its_web_page() {
    let info = |builder: ServerBuilder| {
        dispatch(&builder.build().unwrap(), request("initialize", json!({})))["result"]["serverInfo"].take()
    };
    let own = info(builder().description("Adds.").website_url("https://example.com"));
    assert_eq!([&own["description"], &own["websiteUrl"]], ["Adds.", "https://example.com"]);
    assert_eq!(info(builder()), json!({"name": "test", "version": "1.0.0"}));
}
