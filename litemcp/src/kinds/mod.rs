//! Resources and prompts. Each brings along the code that only its kind needs, so a server of tools links none of it.

mod completion;
mod prompt;
pub(crate) mod resource;

pub use completion::Completion;
pub use prompt::Prompt;
pub use resource::Resource;
