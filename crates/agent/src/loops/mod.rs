//! Plain loops as regions. A sequential stream is one too: the JDK's loop over its source.
//!
//! Each class gets its [`hooks`] as it loads, with their gates closed. The [`sampler`] finds the loops in which threads
//! spend their time, and [`level`] chooses among those that lie inside each other, has a kernel compiled, and only then
//! opens a gate. From there on the loop calls the [`natives`]. A hook is a [`site`], and what is known of its loop is a
//! [`usage`]. A loop that only starts kernels on a GPU is run as [`steps`].

mod callers;
mod header;
pub mod hooks;
mod level;
mod natives;
mod sampler;
mod site;
pub mod steps;
mod usage;
mod work;
