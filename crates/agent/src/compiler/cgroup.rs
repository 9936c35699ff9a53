//! How much more memory this process's control groups allow. A process that passed a limit could get the JVM killed.

use std::fs::read_to_string;
use std::path::Path;

/// For each version: the controller's name in `/proc/self/cgroup`, the files of the limit and of the usage, and the
/// line of `memory.stat` that says how much of that is files which the kernel can drop.
const VERSIONS: [[&str; 4]; 2] = [
    ["", "memory.max", "memory.current", "inactive_file"],
    ["memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"],
];

/// In bytes, if there is any limit.
pub fn free_memory() -> Option<u64> {
    least_free(&read_to_string("/proc/self/cgroup").ok()?, Path::new("/sys/fs/cgroup"))
}

/// In a container the groups above its own are hidden, and its own may be the root.
fn least_free(memberships: &str, root: &Path) -> Option<u64> {
    let groups = memberships.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
    let known = groups.filter_map(|(name, path)| Some((VERSIONS.iter().find(|version| version[0] == name)?, path)));
    let folders = known.flat_map(|(version, path)| {
        Path::new(path.trim_start_matches('/'))
            .ancestors()
            .map(move |group| (version, root.join(version[0]).join(group)))
    });
    folders.filter_map(|(version, folder)| free_in(&folder, version)).min()
}

fn free_in(folder: &Path, [_, limit, usage, droppable]: &[&str; 4]) -> Option<u64> {
    let number = |name| read_to_string(folder.join(name)).ok()?.trim().parse::<u64>().ok();
    let stat = read_to_string(folder.join("memory.stat")).unwrap_or_default();
    let droppable = stat.lines().find_map(|line| line.strip_prefix(droppable)?.trim().parse().ok()).unwrap_or(0);
    Some(number(limit)?.saturating_sub(number(usage)?.saturating_sub(droppable)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_group_counts_without_the_files_that_it_can_drop() {
        let root = tempfile::tempdir().unwrap();
        let files = [
            ("a/memory.max", "1000\n"),
            ("a/memory.current", "900\n"),
            ("a/memory.stat", "active_file 7\ninactive_file 200\n"),
            ("a/b/memory.max", "max\n"),
            ("a/b/memory.current", "900\n"),
            ("memory/memory.limit_in_bytes", "500\n"),
            ("memory/memory.usage_in_bytes", "450\n"),
        ];
        for (name, text) in files.map(|(name, text)| (root.path().join(name), text)) {
            std::fs::create_dir_all(name.parent().unwrap()).unwrap();
            std::fs::write(name, text).unwrap();
        }
        let free = ["0::/a/b\n", "0::/c\n", "5:cpu:/a\n4:memory:/hidden\n"].map(|text| least_free(text, root.path()));
        assert_eq!(free, [Some(300), None, Some(50)]);
    }
}
