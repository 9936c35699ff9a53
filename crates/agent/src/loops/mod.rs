//! Plain loops as regions.
//!
//! Each class gets its [`hooks`] as it loads, with their gates closed. The [`sampler`] finds the loops in which threads
//! spend their time, and [`level`] chooses among those that lie inside each other, has a kernel compiled, and only then
//! opens a gate. From there on the loop calls the [`natives`]. All that is known of one hook is its [`site`].

pub mod hooks;
mod level;
mod natives;
mod sampler;
mod site;
mod work;
