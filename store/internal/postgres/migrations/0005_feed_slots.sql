-- +goose Up

-- The slot of the leases of kind 'sites' whose node polls the feed. SQL cannot work
-- it out, so the feeds that exist begin in slot 0, and move when that is first read.
ALTER TABLE feeds ADD slot smallint NOT NULL DEFAULT 0;
CREATE INDEX ON feeds (slot, id);
