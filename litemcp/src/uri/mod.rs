//! URIs and URI templates: which are equivalent, and which template serves one.

mod matcher;
mod parsed;
mod paths;
mod prefilter;
mod template;

pub(crate) use matcher::{Reading, Variables};
pub(crate) use parsed::{Key, Uri};
pub(crate) use prefilter::Prefilter;
pub(crate) use template::UriTemplate;
