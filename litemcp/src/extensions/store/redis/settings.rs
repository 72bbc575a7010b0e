//! What a Redis says of itself. One that keeps a setting from its user is given the benefit of the doubt.

use redis::{Connection, InfoDict};

pub(super) struct Settings {
    info: Option<InfoDict>,
    appendfsync: Option<String>,
}

impl Settings {
    pub(super) fn read(redis: &mut Connection) -> Self {
        let info = redis::cmd("INFO").query(redis).ok();
        let pair =
            redis::cmd("CONFIG").arg("GET").arg("appendfsync").query::<(String, String)>(redis);
        Self { info, appendfsync: pair.ok().map(|(_, value)| value) }
    }

    fn get(&self, name: &str) -> Option<String> {
        self.info.as_ref()?.get(name)
    }

    pub(super) fn is_cluster(&self) -> bool {
        self.get("cluster_enabled").is_some_and(|value| value == "1")
    }

    pub(super) fn data_loss(&self) -> Option<String> {
        let needed = [
            (self.get("aof_enabled"), "1", "`appendonly yes`"),
            (self.appendfsync.clone(), "always", "`appendfsync always`"),
            (self.get("maxmemory_policy"), "noeviction", "`maxmemory-policy noeviction`"),
        ];
        let wrong = needed
            .iter()
            .filter(|(found, right, _)| found.as_ref().is_some_and(|own| own != right));
        let wrong: Vec<_> = wrong.map(|(.., setting)| *setting).collect();
        (!wrong.is_empty()).then(|| {
            format!(
                "set {} in Redis, or accept that with `Redis::allow_data_loss()`",
                wrong.join(" and ")
            )
        })
    }
}

/// `None` without `maxmemory`.
pub(super) fn free_bytes(redis: &mut Connection) -> Option<usize> {
    let info: InfoDict = redis::cmd("INFO").arg("memory").query(redis).ok()?;
    let most = info.get::<usize>("maxmemory").filter(|&most| most > 0)?;
    Some(most.saturating_sub(info.get("used_memory")?))
}
