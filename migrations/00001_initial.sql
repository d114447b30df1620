-- +goose Up

CREATE TABLE deployment (
    only_row     boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    id           uuid NOT NULL,
    secret_check bytea NOT NULL
);

CREATE TABLE credentials (
    id         uuid PRIMARY KEY,
    name       text NOT NULL UNIQUE,
    is_default boolean NOT NULL,
    public_key bytea NOT NULL,
    sealed_key bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX credentials_one_default ON credentials (is_default) WHERE is_default;

CREATE TABLE machines (
    id               uuid PRIMARY KEY,
    name             text NOT NULL,
    account          text NOT NULL,
    tmux_socket      text NOT NULL,
    tmux_path        text NOT NULL,
    credential_id    uuid NOT NULL REFERENCES credentials,
    state            text NOT NULL CHECK (state IN ('pending', 'verifying', 'active')),
    token_hash       bytea UNIQUE,
    token_expires_at timestamptz,
    relay_key        bytea,
    host_key         bytea,
    created_at       timestamptz NOT NULL DEFAULT now(),
    CHECK (state <> 'active' OR relay_key IS NOT NULL AND host_key IS NOT NULL)
);
CREATE UNIQUE INDEX machines_name ON machines (lower(name));

CREATE TABLE incarnations (
    id         uuid PRIMARY KEY,
    node       text NOT NULL,
    started_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    expires_at timestamptz NOT NULL
);

-- A route is who may reach a Machine. Its revision rises when access changes,
-- and its epoch with each claim. An owner whose row is gone has no lease.
CREATE TABLE routes (
    machine_id uuid PRIMARY KEY REFERENCES machines ON DELETE CASCADE,
    revision   bigint NOT NULL DEFAULT 1,
    epoch      bigint NOT NULL DEFAULT 0,
    owner      uuid,
    connection uuid,
    CHECK ((owner IS NULL) = (connection IS NULL))
);

-- Locks are taken in this order: routes, machines, incarnations. The functions
-- rely on READ COMMITTED, where each statement sees what a lock wait let through.

-- +goose StatementBegin
CREATE FUNCTION renew_lease(incarnation uuid, ttl interval) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM incarnations WHERE id = incarnation FOR UPDATE;
    UPDATE incarnations SET expires_at = clock_timestamp() + ttl
        WHERE id = incarnation AND expires_at > clock_timestamp();
    RETURN FOUND;
END $$;
-- +goose StatementEnd

-- lease_left is null once the lease is over for good. A lease that looks
-- expired may have a renewal about to commit, so only then is its row locked;
-- a healthy node's renewals never wait for claimers.
-- +goose StatementBegin
CREATE FUNCTION lease_left(incarnation uuid) RETURNS interval LANGUAGE plpgsql AS $$
DECLARE
    remaining interval;
BEGIN
    SELECT expires_at - clock_timestamp() INTO remaining FROM incarnations WHERE id = incarnation;
    IF remaining <= '0' THEN
        PERFORM FROM incarnations WHERE id = incarnation FOR SHARE;
        SELECT expires_at - clock_timestamp() INTO remaining FROM incarnations WHERE id = incarnation;
    END IF;
    RETURN CASE WHEN remaining > '0' THEN remaining END;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION claim_route(machine uuid, known_revision bigint, claimer uuid, conn uuid,
    OUT outcome text, OUT claimed_epoch bigint, OUT wait interval) LANGUAGE plpgsql AS $$
DECLARE
    route routes;
BEGIN
    claimed_epoch := 0;
    wait := '0';
    SELECT * INTO route FROM routes WHERE machine_id = machine FOR UPDATE;
    IF NOT FOUND OR route.revision <> known_revision THEN
        outcome := 'stale';
    ELSIF lease_left(claimer) IS NULL THEN
        outcome := 'expired';
    ELSIF route.connection = conn THEN
        outcome := 'claimed';
        claimed_epoch := route.epoch;
    ELSIF lease_left(route.owner) IS NOT NULL THEN
        outcome := 'held';
        wait := coalesce(lease_left(route.owner), '0');
    ELSE
        outcome := 'claimed';
        UPDATE routes SET epoch = epoch + 1, owner = claimer, connection = conn
            WHERE machine_id = machine RETURNING epoch INTO claimed_epoch;
    END IF;
END $$;
-- +goose StatementEnd

-- The lock comes first because a claim that is still committing is invisible to
-- the UPDATE, which would not wait for it.
-- +goose StatementBegin
CREATE FUNCTION release_route(machine uuid, conn uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM routes WHERE machine_id = machine FOR UPDATE;
    UPDATE routes SET owner = NULL, connection = NULL WHERE machine_id = machine AND connection = conn;
END $$;
-- +goose StatementEnd
