//! Who is calling, and what they may do.

mod call_info;
mod caller;
mod item;
mod rate_limit;
mod shares;

pub use call_info::CallInfo;
pub use caller::Caller;
pub use item::Item;
pub(crate) use rate_limit::{Counter, Identity, RateLimit, network};
pub(crate) use shares::{Shares, Shortage};
