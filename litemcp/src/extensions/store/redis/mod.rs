//! The store of replicas. Each step is one script, which the server runs atomically and by its clock.

mod pool;
mod settings;

use std::ops::ControlFlow;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};
use std::{fmt, io};

use redis::io::tcp::TcpSettings;
use redis::{Client, IntoConnectionInfo, RedisResult, Script};

use self::pool::{Pool, TIME_LIMIT, into_io};
use super::{QUIET_INTERVAL, Store, milliseconds, time_left};
use crate::error::io_error;
use crate::threads::lock;

/// No server's own keys start like this, since its name is not empty.
const PROBE: &str = "litemcp::probe";
/// How long a look at the free memory counts.
const MEMORY_INTERVAL: Duration = Duration::from_millis(100);

static READ: LazyLock<Script> = LazyLock::new(|| {
    Script::new("return {redis.call('GET', KEYS[1]), redis.call('PTTL', KEYS[1])}")
});

/// Its arguments: whether there is an old value, and that; the same for the new one; the lifetime.
///
/// At `maxmemory`, Redis refuses a `SET` unless the script has written already. So a value that is there can
/// always be replaced, and a call that has begun keeps its lease and its result.
static SWAP: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "if redis.call('GET', KEYS[1]) ~= (ARGV[1] == '1' and ARGV[2]) then return 0 end
         if ARGV[1] == '1' then redis.call('DEL', KEYS[1]) end
         if ARGV[3] == '1' then redis.call('SET', KEYS[1], ARGV[4], 'PX', ARGV[5]) end
         return 1",
    )
});

static COUNT: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local count = redis.call('INCR', KEYS[1])
         if count == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
         return {count, redis.call('PTTL', KEYS[1])}",
    )
});

/// A [`Store`] on one Redis or Valkey server, which is no cluster. It is cheap to clone.
///
/// It keeps up to 32 connections, and one for each subscription. It waits 2 seconds for each step,
/// and connects again after a failure.
///
/// ```no_run
/// use litemcp::{prelude::*, store::Redis};
///
/// let builder = ServerBuilder::new("demo", "1.0.0").store(Redis::connect("redis://127.0.0.1:6379")?);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone)]
pub struct Redis {
    pool: Arc<Pool>,
    /// Which of its settings let it forget.
    data_loss: Option<String>,
    /// What it had free at the last look.
    memory: Arc<Mutex<(Option<Instant>, Option<usize>)>>,
}

impl Redis {
    /// Connects to `redis://[user:password@]host[:port][/database]`, and fails unless it can write there
    /// and subscribe. A user needs the keys `~litemcp:*` and the channels `&litemcp:*`.
    ///
    /// `rediss://` needs the feature `redis-tls`. It trusts the system's roots, or those in the file
    /// that `SSL_CERT_FILE` names.
    pub fn connect(url: impl AsRef<str>) -> io::Result<Self> {
        // No error repeats the URL, which may hold a password.
        let url = url.as_ref().trim();
        let refusal = |why: String| io_error(io::ErrorKind::InvalidInput, why);
        if url.starts_with("rediss:") || url.starts_with("valkeys:") {
            choose_cryptography().map_err(refusal)?;
        }
        let client = url.into_connection_info().and_then(|info| {
            Client::open(info.set_tcp_settings(TcpSettings::default().set_nodelay(true)))
        });
        let client = client.map_err(|why| {
            refusal(format!("the URL of Redis must be like `redis://host:6379`: {why}"))
        })?;
        let store =
            Self { pool: Arc::new(Pool::new(client)), data_loss: None, memory: Arc::default() };
        let data_loss = store.check().map_err(|why| {
            io_error(why.kind(), format!("cannot use Redis at {}: {why}", store.address()))
        })?;
        Ok(Self { data_loss, ..store })
    }

    /// Accepts a Redis that can evict keys or lose acknowledged writes, for `retry_safe` tools too. A retry
    /// whose key it has forgotten acts a second time.
    #[must_use]
    pub fn allow_data_loss(self) -> Self {
        Self { data_loss: None, ..self }
    }

    /// Tries what a server will do, and gives the settings that let it forget.
    fn check(&self) -> io::Result<Option<String>> {
        let mut connection = self.pool.connect().map_err(into_io)?;
        let settings = settings::Settings::read(&mut connection);
        if settings.is_cluster() {
            return Err(io::Error::other(
                "it is in Cluster mode (`cluster-enabled yes`); use a single server",
            ));
        }
        // A write may be refused only once there is something to write, so this one always changes the key.
        let old = self.read(PROBE)?.map(|(value, _)| value);
        match self.swap(PROBE, old.as_deref(), Some(b""), Duration::from_millis(1)) {
            Err(error) if error.kind() != io::ErrorKind::StorageFull => return Err(error),
            _ => {}
        }
        let heard = self
            .publish(PROBE, b"")
            .and_then(|()| self.subscribe(PROBE, &mut |_| ControlFlow::Break(())));
        heard.map_err(|why| {
            io::Error::other(format!("its user needs the channels `&litemcp:*`: {why}"))
        })?;
        Ok(settings.data_loss())
    }

    /// Redis has one set of channels for all of its databases.
    fn own_channel(&self, channel: &str) -> String {
        match self.pool.client.get_connection_info().redis_settings().db() {
            0 => channel.to_owned(),
            database => format!("{channel}@{database}"),
        }
    }

    fn address(&self) -> String {
        self.pool.client.get_connection_info().addr().to_string()
    }

    fn listen(
        &self,
        channel: &str,
        hear: &mut dyn FnMut(Option<&[u8]>) -> ControlFlow<()>,
    ) -> RedisResult<()> {
        let mut connection = self.pool.connect()?;
        let mut subscription = connection.as_pubsub();
        subscription.subscribe(self.own_channel(channel))?;
        while hear(None).is_continue() {
            subscription.set_read_timeout(Some(QUIET_INTERVAL))?;
            loop {
                match subscription.get_message() {
                    Ok(message) if hear(Some(message.get_payload_bytes())).is_break() => {
                        return Ok(());
                    }
                    Ok(_) => {}
                    Err(error) if error.is_timeout() => break,
                    Err(error) => return Err(error),
                }
            }
            // A server that has vanished is as quiet as one with nothing to say.
            subscription.set_read_timeout(Some(TIME_LIMIT))?;
            subscription.ping::<redis::Value>()?;
        }
        Ok(())
    }
}

/// Rustls panics unless the program has chosen a provider, or links exactly one.
#[cfg(feature = "redis-tls")]
#[expect(clippy::unnecessary_wraps, reason = "it fails without the feature")]
fn choose_cryptography() -> Result<(), String> {
    // This fails only if the program has chosen a provider already.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    Ok(())
}

#[cfg(not(feature = "redis-tls"))]
fn choose_cryptography() -> Result<(), String> {
    Err("Redis over TLS needs litemcp's feature `redis-tls`".to_owned())
}

impl Store for Redis {
    fn read(&self, key: &str) -> io::Result<Option<(Vec<u8>, Duration)>> {
        let (value, left): (Option<Vec<u8>>, i64) =
            self.pool.run(|redis| READ.key(key).invoke(redis))?;
        Ok(value.map(|value| (value, time_left(left))))
    }

    fn swap(
        &self,
        key: &str,
        old: Option<&[u8]>,
        new: Option<&[u8]>,
        lifetime: Duration,
    ) -> io::Result<bool> {
        let mut script = SWAP.key(key);
        for value in [old, new] {
            script.arg(value.is_some()).arg(value.unwrap_or_default());
        }
        self.pool.run(|redis| script.arg(milliseconds(lifetime)).invoke(redis))
    }

    fn count(&self, key: &str, window: Duration) -> io::Result<(u64, Duration)> {
        let (count, left) =
            self.pool.run(|redis| COUNT.key(key).arg(milliseconds(window)).invoke(redis))?;
        Ok((count, time_left(left)))
    }

    fn publish(&self, channel: &str, message: &[u8]) -> io::Result<()> {
        self.pool.run(|redis| {
            redis::cmd("PUBLISH").arg(self.own_channel(channel)).arg(message).exec(redis)
        })
    }

    fn subscribe(
        &self,
        channel: &str,
        hear: &mut dyn FnMut(Option<&[u8]>) -> ControlFlow<()>,
    ) -> io::Result<()> {
        self.listen(channel, hear).map_err(into_io)
    }

    fn free_bytes(&self) -> Option<usize> {
        let mut memory = lock(&self.memory);
        if memory.0.is_some_and(|looked| looked.elapsed() < MEMORY_INTERVAL) {
            return memory.1;
        }
        memory.0 = Some(Instant::now());
        drop(memory);
        let free = self.pool.run(|redis| Ok(settings::free_bytes(redis))).ok().flatten();
        lock(&self.memory).1 = free;
        free
    }

    fn data_loss(&self) -> Option<String> {
        self.data_loss.clone()
    }
}

impl fmt::Debug for Redis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Redis").field(&self.address()).finish()
    }
}
