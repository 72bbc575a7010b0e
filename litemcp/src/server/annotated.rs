//! Finds the functions that carry an attribute.

use std::any::{Any, TypeId, type_name};
use std::collections::BinaryHeap;

use super::ServerBuilder;
use crate::__private::Annotated;
use crate::handler::{Definition, Kind};

/// A crate that nothing names is not linked, and its functions are then not there to be found.
const LINK_HINT: &str = "if they are in a library crate, add `use that_crate as _;` to this one";

/// # Annotated functions
impl ServerBuilder {
    /// A server with every `#[tool]`, `#[resource]` and `#[prompt]` function in the program, named
    /// after their Cargo package. It also takes that package's `description` and `homepage`.
    ///
    /// Functions from more than one package are an error, so a dependency can never slip a tool
    /// in; choose among them with [`include`](Self::include).
    ///
    /// ```standalone_crate
    /// use litemcp::prelude::*;
    ///
    /// /// Add two numbers.
    /// #[tool]
    /// fn add(a: f64, b: f64) -> f64 {
    ///     a + b
    /// }
    ///
    /// let server = ServerBuilder::auto().build()?;
    /// # Ok::<(), litemcp::error::BuildError>(())
    /// ```
    #[track_caller]
    pub fn auto() -> Self {
        let packages = distinct(|found| (found.package.name, found.package.version));
        let (name, version) = packages.first().copied().unwrap_or_default();
        let mut builder = Self::new(name, version);
        if let Some(Annotated { package, .. }) = Annotated::all().next() {
            let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
            builder.dispatch.description = given(package.description);
            builder.dispatch.website_url = given(package.homepage);
        }
        match packages.len() {
            0 => builder.refuse(
                "auto",
                &format!("found no `#[tool]`, `#[resource]` or `#[prompt]` function; {LINK_HINT}"),
            ),
            1 => builder.add_annotated("", Annotated::all().collect()),
            _ => {
                let listed: Vec<_> = packages.into_iter().map(describe_package).collect();
                let why = format!(
                    "found functions in several packages: {}; choose with \
                     `ServerBuilder::new(name, version).include(\"crate_name\")`",
                    listed.join(", "),
                );
                builder.refuse("auto", &why);
            }
        }
        builder
    }

    /// Adds the annotated functions in a crate or module and below it, such as `"my_crate::admin"`.
    ///
    /// ```
    /// use litemcp::prelude::*;
    ///
    /// mod math {
    ///     /// Add two numbers.
    ///     #[litemcp::tool]
    ///     fn add(a: f64, b: f64) -> f64 {
    ///         a + b
    ///     }
    /// }
    ///
    /// let math = concat!(module_path!(), "::math");
    /// let server = ServerBuilder::new("calc", "1.0.0").include(math).build()?;
    /// # Ok::<(), litemcp::error::BuildError>(())
    /// ```
    #[track_caller]
    pub fn include(self, module: &str) -> Self {
        self.include_as("", module)
    }

    /// Like [`include`](Self::include), with `prefix` before the name of each tool and prompt:
    /// `include_as("billing_", "my_crate::billing")`.
    #[track_caller]
    pub fn include_as(mut self, prefix: &str, module: &str) -> Self {
        // A package's name has hyphens where its crate's has underscores.
        let wanted = module.replace('-', "_");
        let is_within = |found: &&Annotated| {
            found
                .module
                .strip_prefix(&wanted)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
        };
        let found: Vec<_> = Annotated::all().filter(is_within).collect();
        if found.is_empty() {
            let known = distinct(|found| found.module).join(", ");
            let known =
                if known.is_empty() { known } else { format!(" (there are some in {known})") };
            self.refuse(
                "include",
                &format!("found no annotated function in `{module}`{known}; {LINK_HINT}"),
            );
        }
        self.add_annotated(prefix, found);
        self
    }

    fn add_annotated(&mut self, prefix: &str, mut found: Vec<&Annotated>) {
        // The linker's order is arbitrary, and problems should be listed in that of the source.
        found.sort_unstable_by_key(|one| one.place);
        for mut definition in found.into_iter().map(Annotated::definition) {
            if definition.kind != Kind::Resource {
                definition.name.insert_str(0, prefix);
            }
            self.definitions.push(definition);
        }
    }
}

fn describe_package((name, version): (&str, &str)) -> String {
    let own = Annotated::all()
        .filter(|found| (found.package.name, found.package.version) == (name, version));
    let first = own.map(|found| (found.place.file(), found.place.line())).min().unwrap_or_default();
    format!("`{name}` {version} ({}:{})", first.0, first.1)
}

impl Definition {
    /// The definition of one annotated function, to register it alone or while serving.
    ///
    /// ```
    /// use litemcp::{prelude::*, server::Definition};
    ///
    /// /// Add two numbers.
    /// #[tool]
    /// fn add(a: f64, b: f64) -> f64 {
    ///     a + b
    /// }
    ///
    /// let server = ServerBuilder::new("calc", "1.0.0").register(Definition::of(add)).build()?;
    /// # Ok::<(), litemcp::error::BuildError>(())
    /// ```
    #[track_caller]
    pub fn of<F: Any>(_function: F) -> Self {
        if let Some(found) = Annotated::all().find(|found| (found.function)() == TypeId::of::<F>())
        {
            return found.definition();
        }
        let mistake =
            format!("`{}` has no `#[tool]`, `#[resource]` or `#[prompt]`", type_name::<F>());
        let mut placeholder =
            Self::new(Kind::Tool, String::new(), Box::new(|_, _| Err("undefined".into())));
        placeholder.options.mistake = Some(mistake);
        placeholder
    }
}

/// What `part` gives for the annotated functions, in order and each once.
fn distinct<T: Ord>(part: fn(&Annotated) -> T) -> Vec<T> {
    let mut all = Annotated::all().map(part).collect::<BinaryHeap<_>>().into_sorted_vec();
    all.dedup();
    all
}
