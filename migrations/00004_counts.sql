-- +goose Up

-- A node rewrites the counts of all its busy attachments in one statement. With room for
-- that in each page, no index changes, and it takes a fifth of the WAL.
ALTER TABLE attachments SET (fillfactor = 40);
