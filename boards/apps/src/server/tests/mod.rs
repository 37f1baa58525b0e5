//! The server against a second smoltcp stack and hand-made frames, in virtual time.

mod datagrams;
mod download;
mod http;
mod iperf3;
mod lab;
mod merger;
mod network;
mod reflex;
mod tcp;
mod ttcp;
mod wire;
