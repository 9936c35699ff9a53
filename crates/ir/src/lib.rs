//! Sunda's intermediate representation: SSA in which every value has a stamp, every check is a guard, and every
//! guard can say, by a frame state, where the JVM should carry on.
//!
//! A [`Function`] is one kernel. Its only outermost loop, the *element loop*, counts from 0 to argument 0, and its
//! body is the work of one element. The crate knows neither the JVM nor any device.
#![forbid(unsafe_code)]

mod cfg;
mod counted;
pub mod eval;
mod fold;
mod function;
pub mod infer;
pub mod interpret;
mod layout;
mod loops;
mod op;
mod pair;
mod place;
mod stamp;
mod state;
pub mod text;
mod trace;
mod verify;

pub use cfg::{Cfg, Homes};
pub use counted::{Counted, Induction};
pub use fold::Folded;
pub use function::{Block, BlockData, Function, Inst, Output, Stage, Terminator, Value};
pub use layout::{ClassWord, Layout, LoadCheck, NarrowRefs};
pub use loops::{Loop, LoopData, Loops};
pub use op::{AtomicOp, BinaryOp, Cause, Condition, Evidence, Guard, Lookup, MathFn, Op, UnaryOp};
pub use pair::{AccessName, Bytecode, Pair};
pub use place::{Access, Arena, Place, Scratch, alias};
pub use stamp::{ClassId, JavaType, Kind, Stamp};
pub use state::{FrameState, MethodId, PendingStore, Scope, Slot, State, VirtualObject};
pub use trace::{Path, Step, Trace};
pub use verify::{VerifyError, verify};
