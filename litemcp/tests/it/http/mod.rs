//! The built-in server, over real sockets.

mod costs;
mod departures;
mod faults;
mod framing;
mod limits;
mod operations;
mod origins;
mod requests;
mod shutdown;
mod timeouts;
mod writes;
