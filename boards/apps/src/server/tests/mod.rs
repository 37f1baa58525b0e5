//! The server against a second smoltcp stack.
