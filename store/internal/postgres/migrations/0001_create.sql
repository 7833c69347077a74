-- A column named record holds a whole value as package record encodes it. The
-- other columns repeat what is searched by. Text is bytea, which takes NUL and
-- sorts as Go does, and times are Unix microseconds by the clock of the node.

-- +goose Up

-- Few rows that change all the time: the spare room keeps new versions on their page.
CREATE TABLE counters (name text PRIMARY KEY, value bigint NOT NULL) WITH (fillfactor = 10);
INSERT INTO counters (name, value) SELECT unnest(ARRAY[
    'event', 'cursor', 'swept', 'revision', 'restored', 'change', 'user', 'key', 'feed', 'webhook', 'listed']), 0;

-- The last transaction of each process, which tells whether a COMMIT took effect.
CREATE TABLE writers (id bigint PRIMARY KEY, serial bigint NOT NULL, at bigint NOT NULL) WITH (fillfactor = 10);

-- The last change to each thing that can be watched.
CREATE TABLE changes (
    topic  smallint,
    id     bigint,
    serial bigint NOT NULL, -- from the counter 'change'
    writer bigint NOT NULL,
    at     bigint NOT NULL,
    PRIMARY KEY (topic, id)
);
CREATE INDEX ON changes (serial);

CREATE TABLE users (id bigint PRIMARY KEY, name bytea NOT NULL, record bytea NOT NULL);
CREATE INDEX ON users (name, id);

CREATE TABLE keys (id bigint PRIMARY KEY, hash bytea NOT NULL UNIQUE, user_id bigint NOT NULL, record bytea NOT NULL);
CREATE INDEX ON keys (user_id, id);

CREATE TABLE feeds (
    id       bigint PRIMARY KEY,
    user_id  bigint NOT NULL,
    name     bytea NOT NULL,    -- folded
    url_hash bytea NOT NULL,
    retired  boolean NOT NULL,
    state    smallint NOT NULL, -- rules.FeedState
    search   bytea NOT NULL,
    version  bigint NOT NULL,   -- of its memory
    record   bytea NOT NULL,
    status   bytea NOT NULL
) WITH (fillfactor = 80);
CREATE INDEX ON feeds (user_id, name, id);
CREATE INDEX ON feeds (user_id, url_hash);
CREATE INDEX ON feeds (id) WHERE retired;

-- A feed's last unchanged poll, which counts if it came after its status.
CREATE TABLE unchanged (feed bigint PRIMARY KEY, at bigint NOT NULL, note bytea) WITH (fillfactor = 50);

CREATE TABLE memories (feed bigint PRIMARY KEY, entries bytea NOT NULL) WITH (fillfactor = 80);
ALTER TABLE memories ALTER entries SET STORAGE EXTERNAL; -- Hashes do not compress.

CREATE TABLE verdicts (feed bigint, ring smallint, total bigint, record bytea NOT NULL, PRIMARY KEY (feed, ring, total));

CREATE TABLE webhooks (
    id       bigint PRIMARY KEY,
    user_id  bigint NOT NULL,
    name     bytea NOT NULL,   -- folded
    retired  boolean NOT NULL,
    updates  boolean NOT NULL, -- it wants item.updated
    pending  bigint NOT NULL,
    record   bytea NOT NULL,
    health   bytea NOT NULL
) WITH (fillfactor = 50);
CREATE INDEX ON webhooks (user_id, id);
CREATE INDEX ON webhooks (user_id) WHERE updates; -- asked at every changed poll

-- Webhooks whose deliveries are still to be deleted.
CREATE TABLE removed (webhook bigint PRIMARY KEY);

CREATE TABLE events (
    number  bigint PRIMARY KEY,
    user_id bigint NOT NULL,
    feed    bigint NOT NULL,
    created bigint NOT NULL,
    item    boolean NOT NULL,
    test    boolean NOT NULL,
    record  bytea NOT NULL
);
CREATE INDEX ON events (user_id, number) WHERE item;
CREATE INDEX ON events (feed, number);

-- A user's item events from this one up to the cursor are set aside.
CREATE TABLE deferred (user_id bigint PRIMARY KEY, first bigint NOT NULL);

-- Every delivery passes through here. It is kept apart from the log, so that
-- vacuum has only the queue to read, and is asked to come by count, not by share.
CREATE TABLE pending (
    event   bigint,
    webhook bigint,
    due     bigint NOT NULL, -- zero: at once
    tried   bigint,          -- null before the first attempt
    record  bytea NOT NULL,
    PRIMARY KEY (event, webhook)
) WITH (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 1000);
CREATE INDEX ON pending (webhook, event);
CREATE INDEX ON pending (webhook, due, event);
CREATE INDEX ON pending (webhook, tried, event) WHERE tried IS NOT NULL;

CREATE TABLE ended (
    event   bigint,
    webhook bigint,
    status  smallint NOT NULL, -- rules.StatusCode
    at      bigint NOT NULL,
    record  bytea NOT NULL,
    PRIMARY KEY (event, webhook)
);
CREATE INDEX ON ended (webhook, status, event);
CREATE INDEX ON ended (at);

CREATE VIEW deliveries AS
    SELECT event, webhook, 1::smallint AS status, record FROM pending
    UNION ALL
    SELECT event, webhook, status, record FROM ended;

-- The events of a batch after its first.
CREATE TABLE batched (event bigint, webhook bigint, first bigint NOT NULL, PRIMARY KEY (event, webhook));

CREATE TABLE attempts (event bigint, webhook bigint, number bigint, record bytea NOT NULL, PRIMARY KEY (event, webhook, number));

CREATE TABLE announced (webhook bigint, link bigint, record bytea NOT NULL, PRIMARY KEY (webhook, link));

CREATE TABLE activity (
    hour      bigint,
    user_id   bigint,
    succeeded bigint NOT NULL,
    retried   bigint NOT NULL,
    failed    bigint NOT NULL,
    PRIMARY KEY (hour, user_id)
) WITH (fillfactor = 50);

CREATE TABLE records (key bytea PRIMARY KEY, expires bigint NOT NULL, record bytea NOT NULL);
CREATE INDEX ON records (expires);
