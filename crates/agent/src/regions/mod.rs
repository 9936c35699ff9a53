//! The agent's core. It runs a [region](region::Region) in slices, each in Java or in some device's kernel, whichever
//! has proved faster.
//!
//! [`driver`] asks the [`policy`] who runs the next slice. [`build`] has missing kernels compiled as far as
//! [`funding`] allows, [`slice`] runs one, [`finish`] takes over the elements that give up, and [`lessons`] turns their exits into a better kernel. All that
//! lasts from one run of a region to the next is in its [`account`]. A [`plain_loop`] has a driver of its own, since only
//! its method's frame can run it in Java. Between two launches, data may have its [`residence`] on a GPU.

pub mod account;
pub mod ahead;
mod build;
pub mod clock;
pub mod devices;
pub mod driver;
mod eviction;
pub mod figures;
mod finish;
pub mod funding;
pub mod gpu_turns;
mod kernels;
mod late_exits;
mod lessons;
mod loaded;
mod page_faults;
pub mod perf;
pub mod plain_loop;
pub mod policy;
mod prepared;
pub mod recording;
pub mod region;
pub mod residence;
mod scopes;
mod slice;
mod translate;
mod verdicts;
mod warmth;
