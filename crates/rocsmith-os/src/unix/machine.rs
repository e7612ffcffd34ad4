//! The machine, as `/proc` and the usual variables describe it.

use std::path::{Path, PathBuf};

/// Where programs look for the folder of their temporary files.
pub const TEMPORARY_VARIABLES: &[&str] = &["TMPDIR"];

pub fn host_name() -> String {
    std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default().trim().into()
}

/// The folder in which this user's programs keep their caches.
pub fn users_cache() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").filter(|value| !value.is_empty());
    named.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cache")))
}

/// For a socket, whose path holds 107 bytes at most, or a FIFO, whose path make splits at spaces.
pub fn short_temporary_folder() -> PathBuf {
    "/tmp".into()
}

/// What the machine has free, or its cgroup's limit if that is less.
pub fn usable_memory() -> Option<u64> {
    tightest_limit(|path| std::fs::read_to_string(path).ok())
}

fn tightest_limit(read: impl Fn(&Path) -> Option<String>) -> Option<u64> {
    let free = read(Path::new("/proc/meminfo")).and_then(|text| {
        let line = text.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
        Some(line.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
    });
    let groups = read(Path::new("/proc/self/cgroup")).unwrap_or_default();
    let limit_files = groups.lines().flat_map(|line| {
        let (mount, file, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("/sys/fs/cgroup", "memory.max", group),
            [_, "memory", group] => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            _ => return Vec::new(),
        };
        // The limit of any group above this one applies too.
        Path::new(group.trim_start_matches('/'))
            .ancestors()
            .map(|group| Path::new(mount).join(group).join(file))
            .collect()
    });
    let limits = limit_files.filter_map(|file| read(&file)?.trim().parse().ok());
    limits.chain(free).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_counts() {
        let read = |path: &Path| {
            let text = match path.to_str()? {
                "/proc/meminfo" => "MemTotal: 9 kB\nMemAvailable:    8 kB\n",
                "/proc/self/cgroup" => "0::/outer/inner\n",
                "/sys/fs/cgroup/outer/inner/memory.max" => "max\n",
                "/sys/fs/cgroup/outer/memory.max" => "5000\n",
                _ => return None,
            };
            Some(text.to_string())
        };
        assert_eq!(tightest_limit(read), Some(5000));
        assert_eq!(tightest_limit(|path| read(path).filter(|text| text != "5000\n")), Some(8192));
    }
}
