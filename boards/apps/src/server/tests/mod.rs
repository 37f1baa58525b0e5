//! The server against a second smoltcp stack and hand-made frames, in virtual time.

mod datagrams;
mod download;
mod http;
mod iperf3;
mod lab;
mod network;
mod tcp;
mod ttcp;
mod wire;
