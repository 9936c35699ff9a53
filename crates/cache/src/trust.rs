//! Whether any other user could have written a file, or could put another in its place. Root is trusted.

use rustix::process::geteuid;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

const WRITABLE_BY_OTHERS: u32 = 0o022;
const STICKY: u32 = 0o1000;

fn is_owned(metadata: &Metadata) -> bool {
    [0, geteuid().as_raw()].contains(&metadata.uid())
}

/// An access list that lets others write shows as the group's bit.
pub(crate) fn is_private(metadata: &Metadata) -> bool {
    is_owned(metadata) && metadata.mode() & WRITABLE_BY_OTHERS == 0
}

/// The first step on the way to the folder that another user could change. In a sticky folder such as `/tmp`, others
/// can add names but not replace ours.
pub(crate) fn weak_step(folder: &Path) -> Option<&Path> {
    let is_firm = |step: &Path| {
        fs::symlink_metadata(step).is_ok_and(|metadata| {
            let keeps_names = metadata.is_symlink() || (metadata.mode() & STICKY != 0 && step != folder);
            is_private(&metadata) || (is_owned(&metadata) && keeps_names)
        })
    };
    folder.ancestors().find(|step| !is_firm(step))
}
