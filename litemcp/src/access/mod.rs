//! Who is calling, and what they may do.

mod call_info;
mod caller;
mod item;
#[cfg(feature = "oauth")]
pub mod oauth;
mod rate_limit;
mod shares;

pub use call_info::CallInfo;
pub use caller::Caller;
pub use item::Item;
pub(crate) use rate_limit::{Identity, Limiter, RateLimit};
pub(crate) use shares::{Shares, Shortage};
