//! How many listeners the process has file descriptors for.

/// For the user's own files, and for sockets that are being closed.
const RESERVE: usize = 768;
const MOST: usize = 65_536;
/// That of macOS, for where the limit cannot be read without `unsafe`. Windows has none.
const USUAL_LIMIT: usize = if cfg!(windows) { usize::MAX } else { 256 };

/// All descriptors that calls do not need, or half of them where the limit is too low for that.
#[cold]
pub(crate) fn default_max_subscriptions(max_connections: usize) -> usize {
    let limit = open_file_limit().unwrap_or(USUAL_LIMIT);
    limit.saturating_sub(max_connections.saturating_add(RESERVE)).max(limit / 2).clamp(1, MOST)
}

fn open_file_limit() -> Option<usize> {
    let limits = std::fs::read_to_string("/proc/self/limits").ok()?;
    let line = limits.lines().find_map(|line| line.strip_prefix("Max open files"))?;
    line.split_whitespace().next()?.parse().ok()
}
