-- What lets a node start and run without reading every feed.

-- +goose Up

-- Only Go reads the records, so DB.placeOldFeeds fills both for the feeds that exist.
ALTER TABLE feeds
    ADD slot      smallint NOT NULL DEFAULT -1, -- of the leases of kind 'sites'
    ADD from_file boolean NOT NULL DEFAULT false;
CREATE INDEX ON feeds (slot, id);
CREATE INDEX ON feeds (id) WHERE from_file;

-- For the lists of failing feeds and of gaps. Most feeds simply work.
CREATE INDEX ON feeds (user_id, name, id) WHERE state <> 0;
