/// The newest revision of MCP that this release speaks.
pub const LATEST_VERSION: &str = "2026-07-28";

/// Every revision of MCP that this release speaks, newest first.
pub const SUPPORTED_VERSIONS: &[&str] =
    &[LATEST_VERSION, "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Revision {
    July2026,
    November2025,
    June2025,
    March2025,
    November2024,
}

impl Revision {
    /// In the order of [`SUPPORTED_VERSIONS`].
    const ALL: [Self; 5] =
        [Self::July2026, Self::November2025, Self::June2025, Self::March2025, Self::November2024];

    /// What a client that names no revision we know is taken to speak.
    pub(crate) const NEWEST_WITH_HANDSHAKE: Self = Self::November2025;

    pub(crate) fn parse(version: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|revision| revision.as_str() == version)
    }

    pub(crate) fn as_str(self) -> &'static str {
        SUPPORTED_VERSIONS[self as usize]
    }

    /// The revision that `initialize` settles on when a client asks for this version.
    pub(crate) fn agreed_for(asked: Option<&str>) -> Self {
        let known = asked.and_then(Self::parse).filter(|asked| asked.has_handshake());
        known.unwrap_or(Self::NEWEST_WITH_HANDSHAKE)
    }

    pub(crate) fn is_before(self, other: Self) -> bool {
        self as usize > other as usize
    }

    /// Whether its clients open with `initialize`, instead of describing themselves each time.
    pub(crate) fn has_handshake(self) -> bool {
        self != Self::July2026
    }
}
