-- +goose Up

-- See rules.Account. A user has a row from their first event on.
CREATE TABLE accounts (
    user_id bigint PRIMARY KEY,
    bytes   bigint NOT NULL,
    last    bigint NOT NULL,
    routed  bigint NOT NULL,
    swept   bigint NOT NULL DEFAULT 0,
    passed  bigint NOT NULL DEFAULT 0,
    settled bigint
) WITH (fillfactor = 50);
CREATE INDEX ON accounts (user_id) WHERE last > routed;

-- Each user goes on from their first event that was set aside, or else from the one cursor.
INSERT INTO accounts (user_id, bytes, last, routed)
    SELECT user_id, sum(octet_length(record) + 200 * (1 + coalesce(held.count, 0))), max(number),
        coalesce(min(deferred.first) - 1, (SELECT value FROM counters WHERE name = 'cursor'))
    FROM events
    LEFT JOIN deferred USING (user_id)
    LEFT JOIN (
        SELECT event, count(*) FROM (
            SELECT event FROM deliveries UNION ALL SELECT event FROM batched UNION ALL SELECT event FROM attempts
        ) AS held GROUP BY event
    ) AS held ON held.event = number
    GROUP BY user_id;
DROP TABLE deferred;

-- A user's backlog has their alerts too.
DROP INDEX events_user_id_number_idx;
CREATE INDEX ON events (user_id, number);

ALTER TABLE events ALTER record SET STORAGE EXTERNAL; -- It is compressed already.

INSERT INTO leases (kind, slot) SELECT 'fan_out', generate_series(1, 255);
