//! References as devices hold them. The field is private to this file.

/// A reference that stays valid when the heap moves. Only a host gives one out. It has no lifetime, so the methods of
/// [`Host`](crate::Host) that follow one are unsafe all the same.
///
/// It takes `unsafe` to make one of a number:
/// ```
/// assert_eq!(unsafe { sunda_host::Handle::from_raw(0) }, sunda_host::Handle::NULL);
/// ```
/// ```compile_fail,E0133
/// let forged = sunda_host::Handle::from_raw(8);
/// ```
/// ```compile_fail,E0423
/// let forged = sunda_host::Handle(8);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Handle(u64);

impl Handle {
    pub const NULL: Handle = Handle(0);

    /// # Safety
    /// The word must be zero, or a handle of the one host with which the result is used.
    pub unsafe fn from_raw(word: u64) -> Handle {
        Handle(word)
    }

    /// What stands for it in a frame or in scratch memory. Null is zero.
    pub fn raw(self) -> u64 {
        self.0
    }
}
