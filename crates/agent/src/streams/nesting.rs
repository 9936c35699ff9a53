//! The leaves that a thread is in the middle of.
//!
//! A leaf that goes by way of the agent takes several times the stack that it takes in Java. A program may nest
//! streams as deeply as its data, so only the outermost few go that way, and only one of each account.

use crate::regions::account::Account;
use std::cell::RefCell;

const MAX_OPEN: usize = 8;

thread_local! {
    static OPEN: RefCell<Vec<*const Account>> = const { RefCell::new(Vec::new()) };
}

pub fn is_too_deep(account: *const Account) -> bool {
    OPEN.with_borrow(|open| open.len() >= MAX_OPEN || open.contains(&account))
}

/// `run` may not panic.
pub fn inside<T>(account: &Account, run: impl FnOnce() -> T) -> T {
    OPEN.with_borrow_mut(|open| open.push(account));
    let result = run();
    OPEN.with_borrow_mut(Vec::pop);
    result
}
