-- Who does what. These times alone are by the database's clock, and no backup has these tables.

-- +goose Up

CREATE TABLE leases (
    kind       text,   -- lease.Kind
    slot       bigint,
    node       bigint, -- an id of writers; null once given back
    epoch      bigint NOT NULL DEFAULT 0,
    expires_at timestamptz NOT NULL DEFAULT '-infinity',
    PRIMARY KEY (kind, slot)
) WITH (fillfactor = 30);
INSERT INTO leases (kind, slot)
    SELECT kind, generate_series(0, slots - 1)
    FROM (VALUES ('sites', 256), ('lanes', 256), ('fan_out', 1), ('pruning', 1)) AS kinds (kind, slots);

-- One row, so that all nodes agree. The failure tests shorten it.
CREATE TABLE lease_term (term interval PRIMARY KEY);
INSERT INTO lease_term VALUES ('30 seconds');

CREATE TABLE members (
    kind        text,
    node        bigint,
    wants_share boolean NOT NULL, -- false while it stops, or only borrows
    name        bytea NOT NULL,
    version     bytea NOT NULL,
    started_at  timestamptz NOT NULL,
    joined_at   timestamptz NOT NULL,
    renewed_at  timestamptz NOT NULL,
    expires_at  timestamptz NOT NULL,
    PRIMARY KEY (kind, node)
) WITH (fillfactor = 10);
