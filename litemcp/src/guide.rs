//! The manual. Start with the [`tutorial`].
// The pages are links to the files in `docs/`, whose tests compile their Rust blocks.
#![allow(rustdoc::broken_intra_doc_links, rustdoc::invalid_html_tags)]

macro_rules! pages {
    ($($module:ident: $file:literal,)*) => {
        $(
            #[doc = include_str!(concat!("../guide/", $file, ".md"))]
            #[doc = include_str!("../guide/links.html")]
            pub mod $module {}
        )*
    };
}

pages! {
    asynchronous: "async",
    attributes: "attributes",
    command_line: "command-line",
    deployment: "deployment",
    durable: "durable",
    errors: "errors",
    extensions: "extensions",
    from_rmcp: "from-rmcp",
    hosts: "hosts",
    local: "local",
    oauth: "oauth",
    protocol: "protocol",
    questions: "questions",
    schemas: "schemas",
    security: "security",
    services: "services",
    settings: "settings",
    shipping: "shipping",
    stdio: "stdio",
    testing: "testing",
    troubleshooting: "troubleshooting",
    tutorial: "tutorial",
    views: "views",
}
