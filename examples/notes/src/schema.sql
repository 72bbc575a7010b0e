-- Version 1 of the database. A later version adds a migration, and leaves this as it is.

-- AUTOINCREMENT, so that the URI of a deleted note never names another.
CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    title TEXT NOT NULL,
    body TEXT NOT NULL
);

CREATE VIRTUAL TABLE words USING fts5(title, body, content = 'notes', content_rowid = 'id');

CREATE TRIGGER index_new AFTER INSERT ON notes BEGIN
    INSERT INTO words (rowid, title, body) VALUES (new.id, new.title, new.body);
END;

CREATE TRIGGER index_changed AFTER UPDATE ON notes BEGIN
    INSERT INTO words (words, rowid, title, body) VALUES ('delete', old.id, old.title, old.body);
    INSERT INTO words (rowid, title, body) VALUES (new.id, new.title, new.body);
END;

CREATE TRIGGER index_deleted AFTER DELETE ON notes BEGIN
    INSERT INTO words (words, rowid, title, body) VALUES ('delete', old.id, old.title, old.body);
END;

PRAGMA user_version = 1;
