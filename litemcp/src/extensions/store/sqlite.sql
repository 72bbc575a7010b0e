-- Version 1 of the store. A later version adds a migration, and leaves this as it is.
-- Each expiry is in Unix milliseconds.

INSERT INTO litemcp_format (version) VALUES (1);

CREATE TABLE litemcp_values (key TEXT PRIMARY KEY, value BLOB NOT NULL, expiry INTEGER NOT NULL);
CREATE INDEX litemcp_values_by_expiry ON litemcp_values (expiry);

CREATE TABLE litemcp_counts (key TEXT PRIMARY KEY, count INTEGER NOT NULL, expiry INTEGER NOT NULL);
CREATE INDEX litemcp_counts_by_expiry ON litemcp_counts (expiry);

-- AUTOINCREMENT, so that a subscriber can go by the last id that it has seen.
CREATE TABLE litemcp_messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    channel TEXT NOT NULL,
    body BLOB NOT NULL,
    expiry INTEGER NOT NULL
);
CREATE INDEX litemcp_messages_by_expiry ON litemcp_messages (expiry);
