//! What a guest's neighbour checks it with, in the booted tests and the booted soak. It needs Linux.

mod audit;
mod datagram;
mod ethernet;
mod http;
mod patience;
mod stream;
mod tap;

pub use audit::Audit;
pub use datagram::{LARGEST_PAYLOAD, next_datagram, socket_to};
pub use ethernet::{
    ETHERNET_LEN, MIN_FRAME_LEN, Mac, experiment, link_local, station_address, tag_of, tagged,
};
pub use http::{Response, stats};
pub use patience::{PATIENCE, wait_until};
pub use stream::{
    chargen, compare, connect, connect_with_mss, echo, fill_sink, noise, read_source,
};
pub use tap::Tap;
