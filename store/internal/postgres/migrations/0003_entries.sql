-- +goose Up

-- An edit finds the last event of its entry by these.
ALTER TABLE events
    ADD entry    bigint NOT NULL DEFAULT 0,
    ADD unlisted boolean NOT NULL DEFAULT false;
CREATE INDEX ON events (feed, entry, number) WHERE entry <> 0;

ALTER TABLE webhooks DROP updates;
