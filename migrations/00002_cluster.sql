-- +goose Up

-- Locks are taken in this order: deployment, routes, machines, nodes, incarnations.

-- The schema never changes under a node. The lock keeps any from joining meanwhile.
-- +goose StatementBegin
CREATE FUNCTION require_no_leases() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    remaining interval;
BEGIN
    PERFORM FROM deployment FOR UPDATE;
    SELECT max(lease_left(id)) INTO remaining FROM incarnations;
    IF remaining IS NOT NULL THEN
        RAISE 'a node of another build holds a lease, for % s more unless it renews', ceil(extract(epoch FROM remaining))
            USING ERRCODE = 'object_in_use';
    END IF;
END $$;
-- +goose StatementEnd
SELECT require_no_leases();

-- Every later migration records itself in that table, within its own transaction.
-- +goose StatementBegin
CREATE FUNCTION guard_migration() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require_no_leases();
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER guard_migration AFTER INSERT ON goose_db_version EXECUTE FUNCTION guard_migration();

-- A node is one process. Orders are given to it and not to an incarnation, so
-- that losing the lease is no way around them. They only move down this list.
CREATE TYPE orders AS ENUM ('serve', 'drain', 'fence', 'gone');
CREATE TABLE nodes (
    id           uuid PRIMARY KEY,
    name         text NOT NULL,
    peer_address text NOT NULL,
    settings     jsonb NOT NULL,
    orders       orders NOT NULL DEFAULT 'serve',
    started_at   timestamptz NOT NULL DEFAULT clock_timestamp()
);

DELETE FROM incarnations;
ALTER TABLE incarnations DROP node, DROP started_at, ADD node_id uuid NOT NULL REFERENCES nodes;

-- vacated_at is when a drain last let the Machine go.
ALTER TABLE routes ADD vacated_at timestamptz;
CREATE INDEX routes_owner ON routes (owner);

-- A claim whose access was withdrawn, until its owner releases it. It outlives a removed Machine.
CREATE TABLE withdrawals (
    connection  uuid PRIMARY KEY,
    machine_id  uuid NOT NULL,
    incarnation uuid NOT NULL
);

-- The ids of recent requests, which a browser may send twice.
CREATE TABLE requests (
    id          uuid PRIMARY KEY,
    received_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX requests_received_at ON requests (received_at);

-- +goose StatementBegin
CREATE FUNCTION grant_lease(incarnation uuid, ttl interval, node uuid, node_name text, address text, node_settings jsonb, schema_version bigint,
    OUT outcome text, OUT other_name text, OUT other_settings jsonb, OUT wait interval) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM deployment FOR UPDATE;
    SELECT orders INTO outcome FROM nodes WHERE id = node AND orders <> 'serve' FOR SHARE;
    IF FOUND THEN
        RETURN;
    END IF;
    IF schema_version <> (SELECT max(version_id) FROM goose_db_version) THEN
        outcome := 'schema';
        RETURN;
    END IF;
    SELECT 'differs', n.name, n.settings, i.expires_at - clock_timestamp() INTO outcome, other_name, other_settings, wait
        FROM incarnations i JOIN nodes n ON n.id = i.node_id
        WHERE CASE WHEN n.settings <> node_settings THEN lease_left(i.id) IS NOT NULL END
        ORDER BY i.expires_at DESC LIMIT 1;
    IF FOUND THEN
        RETURN;
    END IF;

    -- A node under orders is kept, since it may only be asleep.
    DELETE FROM nodes n WHERE orders IN ('serve', 'gone') AND NOT EXISTS (SELECT FROM incarnations WHERE node_id = n.id);
    INSERT INTO nodes (id, name, peer_address, settings) VALUES (node, node_name, address, node_settings) ON CONFLICT DO NOTHING;
    SELECT orders INTO outcome FROM nodes WHERE id = node FOR SHARE;
    IF outcome = 'serve' THEN
        INSERT INTO incarnations (id, node_id, expires_at) VALUES (incarnation, node, clock_timestamp() + ttl);
    END IF;
    DELETE FROM incarnations WHERE expires_at < clock_timestamp() - interval '1 day';
    DELETE FROM withdrawals w WHERE NOT EXISTS (SELECT FROM incarnations WHERE id = w.incarnation);
END $$;
-- +goose StatementEnd

DROP FUNCTION renew_lease;
-- +goose StatementBegin
CREATE FUNCTION renew_lease(holder uuid, ttl interval, OUT outcome text, OUT withdrawn uuid[]) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM incarnations WHERE id = holder FOR UPDATE;
    SELECT n.orders INTO outcome FROM incarnations i JOIN nodes n ON n.id = i.node_id WHERE i.id = holder;
    IF outcome IN ('fence', 'gone') THEN
        RETURN;
    END IF;
    UPDATE incarnations SET expires_at = clock_timestamp() + ttl WHERE id = holder AND expires_at > clock_timestamp();
    IF NOT FOUND THEN
        outcome := 'expired';
    END IF;
    withdrawn := ARRAY(SELECT connection FROM withdrawals WHERE incarnation = holder);
END $$;
-- +goose StatementEnd

-- It waits for claims and renewals that have read the old orders, so that none commits after it.
-- +goose StatementBegin
CREATE FUNCTION give_orders(node uuid, given orders) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE nodes SET orders = greatest(orders, given) WHERE id = node;
    PERFORM FROM incarnations WHERE node_id = node FOR SHARE;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION claim_route(machine uuid, known_revision bigint, claimer uuid, conn uuid,
    OUT outcome text, OUT claimed_epoch bigint, OUT wait interval) LANGUAGE plpgsql AS $$
DECLARE
    route routes;
    standing orders;
BEGIN
    claimed_epoch := 0;
    wait := '0';
    SELECT * INTO route FROM routes WHERE machine_id = machine FOR UPDATE;
    SELECT orders INTO standing FROM nodes WHERE id = (SELECT node_id FROM incarnations WHERE id = claimer) FOR SHARE;
    IF route.revision IS DISTINCT FROM known_revision THEN
        outcome := 'stale';
    ELSIF lease_left(claimer) IS NULL THEN
        outcome := 'expired';
    ELSIF standing <> 'serve' THEN
        outcome := standing;
    ELSIF route.connection = conn THEN
        outcome := 'claimed';
        claimed_epoch := route.epoch;
    ELSIF lease_left(route.owner) IS NOT NULL THEN
        outcome := 'held';
        wait := coalesce(lease_left(route.owner), '0');
    ELSE
        outcome := 'claimed';
        UPDATE routes SET epoch = epoch + 1, owner = claimer, connection = conn, vacated_at = NULL
            WHERE machine_id = machine RETURNING epoch INTO claimed_epoch;
    END IF;
END $$;
-- +goose StatementEnd

-- The lock comes first because a claim or a withdrawal that is still committing
-- is invisible to the statements after it, which would not wait.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION release_route(machine uuid, conn uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM routes WHERE machine_id = machine FOR UPDATE;
    UPDATE routes r SET owner = NULL, connection = NULL, vacated_at = (
            SELECT clock_timestamp() FROM incarnations i JOIN nodes n ON n.id = i.node_id WHERE i.id = r.owner AND n.orders <> 'serve')
        WHERE machine_id = machine AND connection = conn;
    DELETE FROM withdrawals WHERE connection = conn;
END $$;
-- +goose StatementEnd
