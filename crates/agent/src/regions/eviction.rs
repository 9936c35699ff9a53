//! The limit on the kernels that a JVM holds. At the limit, the one that was used least recently goes.

use super::account::Account;

pub const MAX_KERNELS: u32 = 2000;

/// For one more. A thread that is running an evicted kernel keeps it until its slice ends.
pub fn make_room(most: u32) {
    let accounts = Account::all();
    let mut all = Vec::new();
    for account in &accounts {
        all.extend(account.kernels.ready().into_iter().map(|loaded| (account, loaded)));
    }
    all.sort_by_cached_key(|(_, loaded)| loaded.last_use());
    let excess = (all.len() + 1).saturating_sub(most as usize);
    for (account, loaded) in all.iter().take(excess) {
        account.kernels.evict(loaded);
    }
}
