-- What lets a page or a count cost the same however many feeds and webhooks a user has.
-- The first two tables are filled by DB.fillLists, since only Go reads the records.

-- +goose Up

CREATE TABLE webhook_list (
    user_id bigint,
    mark    bytea,           -- model.Mark
    place   bytea,           -- model.Webhook.Place
    webhook bigint NOT NULL,
    PRIMARY KEY (user_id, mark, place)
) WITH (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 1000);

-- rules.UserCounts. A user who has no feed and no webhook has no row.
CREATE TABLE user_counts (
    user_id          bigint PRIMARY KEY,
    webhooks         bigint NOT NULL,
    retired_webhooks bigint NOT NULL,
    paused_webhooks  bigint NOT NULL,
    failing_webhooks bigint NOT NULL,
    erring_webhooks  bigint NOT NULL,
    pending          bigint NOT NULL,
    waiting          bigint NOT NULL,
    succeeded        bigint NOT NULL,
    failed           bigint NOT NULL,
    dismissed        bigint NOT NULL,
    feeds            bigint NOT NULL,
    retired_feeds    bigint NOT NULL,
    failing_feeds    bigint NOT NULL,
    paused_feeds     bigint NOT NULL,
    gaps             bigint NOT NULL
) WITH (fillfactor = 50);

-- The deliveries of a webhook that was removed before now are in nobody's log.
ALTER TABLE pending ADD user_id bigint NOT NULL DEFAULT 0;
UPDATE pending SET user_id = w.user_id FROM webhooks w WHERE w.id = webhook;
CREATE INDEX ON pending (user_id, event, webhook);

ALTER TABLE ended ADD user_id bigint NOT NULL DEFAULT 0;
UPDATE ended SET user_id = w.user_id FROM webhooks w WHERE w.id = webhook;
CREATE INDEX ON ended (user_id, status, event, webhook);
