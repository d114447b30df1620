-- +goose Up

-- Locks are taken in this order: the one that all audited changes share, deployment,
-- routes, machines, keys, tickets, nodes, incarnations, attachments.
-- Durations in these tables are seconds, and a limit of 0 is none of its own.

-- sealed_api_key tells when the Deployment's key has been replaced. It is sealed,
-- since a person may have chosen that key, and a plain hash could be guessed at.
ALTER TABLE deployment ADD sealed_api_key bytea;

-- A Machine without a credential is proxy-only.
ALTER TABLE machines
    ADD disabled boolean NOT NULL DEFAULT false,
    ADD max_attachments integer NOT NULL DEFAULT 0,
    ALTER credential_id DROP NOT NULL;
CREATE INDEX machines_credential ON machines (credential_id);

-- replaced_by is set from the start of a rotation until the credential is retired.
ALTER TABLE credentials ADD replaced_by uuid REFERENCES credentials ON DELETE SET NULL;
CREATE UNIQUE INDEX credentials_name ON credentials (lower(name));

-- A rotation of the secret holds the same lock, so no node gets a lease with the old one.
-- +goose StatementBegin
CREATE FUNCTION grant_lease(incarnation uuid, ttl interval, node uuid, node_name text, address text, node_settings jsonb, schema_version bigint,
    node_secret_check bytea, OUT outcome text, OUT other_name text, OUT other_settings jsonb, OUT wait interval) LANGUAGE plpgsql AS $$
DECLARE
    stored bytea;
BEGIN
    SELECT secret_check INTO stored FROM deployment FOR UPDATE;
    IF stored <> node_secret_check THEN
        outcome := 'secret';
        RETURN;
    END IF;
    SELECT * INTO outcome, other_name, other_settings, wait FROM grant_lease(incarnation, ttl, node, node_name, address, node_settings, schema_version);
END $$;
-- +goose StatementEnd

-- vacated_at also says when a rebind or an enable gave the relay cause to
-- connect, so a release keeps it. Only a claim clears it.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION release_route(machine uuid, conn uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM routes WHERE machine_id = machine FOR UPDATE;
    UPDATE routes r SET owner = NULL, connection = NULL, vacated_at = greatest(r.vacated_at, (
            SELECT clock_timestamp() FROM incarnations i JOIN nodes n ON n.id = i.node_id WHERE i.id = r.owner AND n.orders <> 'serve'))
        WHERE machine_id = machine AND connection = conn;
    DELETE FROM withdrawals WHERE connection = conn;
END $$;
-- +goose StatementEnd

CREATE TABLE limits (
    only_row        boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    per_key         integer NOT NULL DEFAULT 256,
    per_machine     integer NOT NULL DEFAULT 1024,
    idle_timeout    bigint NOT NULL DEFAULT 0,
    max_duration    bigint NOT NULL DEFAULT 0,
    audit_retention bigint NOT NULL DEFAULT 365 * 86400
);
INSERT INTO limits DEFAULT VALUES;

-- machines is null for all of them. It keeps the ids of removed ones, so that no
-- removal can widen a key. The revision rises with every change.
CREATE TABLE keys (
    id              uuid PRIMARY KEY,
    name            text NOT NULL,
    hash            bytea UNIQUE,
    revision        bigint NOT NULL DEFAULT 1,
    role            text NOT NULL CHECK (role IN ('viewer', 'operator', 'admin')),
    proxy           boolean NOT NULL DEFAULT false,
    machines        uuid[],
    disabled        boolean NOT NULL DEFAULT false,
    expires_at      timestamptz,
    max_attachments integer NOT NULL DEFAULT 0,
    idle_timeout    bigint NOT NULL DEFAULT 0,
    max_duration    bigint NOT NULL DEFAULT 0,
    created_at      timestamptz NOT NULL DEFAULT now(),
    last_used_at    timestamptz
);
CREATE UNIQUE INDEX keys_name ON keys (lower(name));
-- The Deployment's own key is the one without a hash. Nodes compare it in memory, and its revision is its fingerprint.
INSERT INTO keys (id, name, role, proxy) VALUES ('ffffffff-ffff-ffff-ffff-ffffffffffff', 'api-key', 'admin', true);

-- A ticket is a secret that stands for a key, or for a part of what it may do.
CREATE TABLE tickets (
    id           uuid PRIMARY KEY,
    kind         text NOT NULL CHECK (kind IN ('pairing', 'device', 'link')),
    key_id       uuid NOT NULL REFERENCES keys ON DELETE CASCADE,
    hash         bytea NOT NULL UNIQUE,
    name         text NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now(),
    expires_at   timestamptz NOT NULL,
    last_used_at timestamptz,
    -- For a pairing: the device that made it, if one did.
    inviter      uuid REFERENCES tickets ON DELETE CASCADE,
    -- For a link.
    machine_id   uuid REFERENCES machines ON DELETE CASCADE,
    session      text NOT NULL DEFAULT '',
    server       text NOT NULL DEFAULT '',
    session_name text NOT NULL DEFAULT '',
    CHECK ((kind = 'link') = (machine_id IS NOT NULL))
);
CREATE INDEX tickets_key ON tickets (key_id);
CREATE INDEX tickets_inviter ON tickets (inviter);
CREATE INDEX tickets_machine ON tickets (machine_id);

-- Names are copied, since an entry outlives what it is about.
CREATE TABLE audit (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    time       timestamptz NOT NULL DEFAULT clock_timestamp(),
    actor      text NOT NULL,
    via        text NOT NULL,
    address    text NOT NULL,
    action     text NOT NULL,
    machine_id uuid,
    machine    text NOT NULL,
    subject    text NOT NULL,
    reason     text NOT NULL,
    detail     jsonb NOT NULL,
    attachment uuid UNIQUE
);
CREATE INDEX audit_time ON audit (time);
CREATE INDEX audit_actor ON audit (lower(actor), id);
CREATE INDEX audit_action ON audit (action, id);
CREATE INDEX audit_topic ON audit (split_part(action, '.', 1), id);
CREATE INDEX audit_machine_id ON audit (machine_id, id);
CREATE INDEX audit_machine ON audit (lower(machine), id);

-- An attachment has a row from its opening to its end, which turns it into an
-- audit entry. It refers to nothing, since it must outlive what is revoked.
CREATE TABLE attachments (
    id          uuid PRIMARY KEY,
    kind        text NOT NULL CHECK (kind IN ('tab', 'link', 'proxy')),
    node_id     uuid NOT NULL,
    incarnation uuid NOT NULL,
    key_id      uuid NOT NULL,
    ticket_id   uuid,
    actor       text NOT NULL,
    via         text NOT NULL,
    address     text NOT NULL,
    machine_id  uuid NOT NULL,
    machine     text NOT NULL,
    session     text NOT NULL,
    started_at  timestamptz NOT NULL DEFAULT clock_timestamp(),
    counted_at  timestamptz NOT NULL DEFAULT clock_timestamp(),
    -- active_at is when acts, the count of what a person did, was last seen to rise.
    active_at   timestamptz NOT NULL DEFAULT clock_timestamp(),
    acts        bigint NOT NULL DEFAULT 0,
    bytes_in    bigint NOT NULL DEFAULT 0,
    bytes_out   bigint NOT NULL DEFAULT 0
);
CREATE INDEX attachments_node ON attachments (node_id);
CREATE INDEX attachments_key ON attachments (key_id);
CREATE INDEX attachments_ticket ON attachments (ticket_id);
CREATE INDEX attachments_machine ON attachments (machine_id);

-- An attachment that its node must end. A table of its own, so that a revocation waits for no batch of counts.
CREATE TABLE revocations (
    attachment uuid PRIMARY KEY,
    detail     text NOT NULL
);

-- The closed list of why attachments end.
CREATE TABLE endings (reason text, detail text, PRIMARY KEY (reason, detail));
INSERT INTO endings SELECT reason, unnest(details) FROM (VALUES
    ('closed', ARRAY['client', 'sshd', 'bad_frame']),
    ('session', ARRAY['ended', 'replaced', 'detached']),
    ('machine_lost', ARRAY['link', 'ssh', 'tmux']),
    ('revoked', ARRAY['key_revoked', 'key_replaced', 'key_disabled', 'key_narrowed', 'key_expired',
        'device_signed_out', 'device_expired', 'link_revoked', 'link_expired', 'ended_by_hand',
        'machine_disabled', 'machine_reenrolled', 'machine_rebound', 'machine_removed', 'machine_withdrawn']),
    ('limit', ARRAY['idle', 'max_duration', 'capacity']),
    ('fence', ARRAY['lease_lost', 'operator', 'drain', 'database_lost', 'fault']),
    ('node_died', ARRAY['lease_expired'])
) AS list (reason, details);

-- stands says whether a caller that was identified a moment ago is unchanged, and still valid.
-- +goose StatementBegin
CREATE FUNCTION stands(key uuid, known_revision bigint, ticket uuid) RETURNS boolean LANGUAGE sql AS $$
    SELECT EXISTS (SELECT FROM keys WHERE id = key AND revision = known_revision AND coalesce(expires_at, 'infinity') > clock_timestamp())
        AND (ticket IS NULL OR EXISTS (SELECT FROM tickets WHERE id = ticket AND expires_at > clock_timestamp()))
$$;
-- +goose StatementEnd

-- The two locks make the counts exact across nodes. Every revocation takes one of
-- them too, so either it sees this attachment or this sees it.
-- +goose StatementBegin
CREATE FUNCTION open_attachment(attachment uuid, its_kind text, holder uuid, key uuid, known_revision bigint, ticket uuid,
    who text, through text, whence text, target uuid, known_epoch bigint, its_session text,
    OUT outcome text, OUT allowed integer) LANGUAGE plpgsql AS $$
DECLARE
    route routes;
    own keys;
    host machines;
    usual limits;
    live uuid[];
BEGIN
    SELECT * INTO route FROM routes WHERE machine_id = target FOR NO KEY UPDATE;
    SELECT * INTO own FROM keys WHERE id = key FOR NO KEY UPDATE;
    SELECT * INTO host FROM machines WHERE id = target;
    SELECT * INTO usual FROM limits;
    live := ARRAY(SELECT id FROM incarnations WHERE expires_at > clock_timestamp());
    allowed := 0;
    IF NOT stands(key, known_revision, ticket) THEN
        outcome := 'stale';
        RETURN;
    END IF;
    IF (route.owner, route.epoch) IS DISTINCT FROM (holder, known_epoch) OR holder <> ALL (live)
            OR EXISTS (SELECT FROM withdrawals WHERE connection = route.connection) THEN
        outcome := 'unowned';
        RETURN;
    END IF;

    allowed := coalesce(nullif(host.max_attachments, 0), usual.per_machine);
    IF allowed <= (SELECT count(*) FROM attachments WHERE machine_id = target AND incarnation = ANY (live)) THEN
        outcome := 'machine';
        RETURN;
    END IF;
    -- Those who only hold a link use up nothing of its key's, and at most half of the Machine's.
    IF its_kind = 'link' THEN
        allowed := (allowed + 1) / 2;
        IF allowed <= (SELECT count(*) FROM attachments WHERE machine_id = target AND kind = 'link' AND incarnation = ANY (live)) THEN
            outcome := 'links';
            RETURN;
        END IF;
    ELSIF own.hash IS NOT NULL THEN
        allowed := coalesce(nullif(own.max_attachments, 0), usual.per_key);
        IF allowed <= (SELECT count(*) FROM attachments WHERE key_id = key AND kind <> 'link' AND incarnation = ANY (live)) THEN
            outcome := 'key';
            RETURN;
        END IF;
    END IF;

    INSERT INTO attachments (id, kind, node_id, incarnation, key_id, ticket_id, actor, via, address, machine_id, machine, session)
        SELECT attachment, its_kind, node_id, holder, key, ticket, who, through, whence, target, host.name, its_session
        FROM incarnations WHERE id = holder;
    outcome := 'opened';
END $$;
-- +goose StatementEnd

-- next_ending is the first thing that will end an attachment. Among those that are
-- due by as_of, security ranks before limits.
-- +goose StatementBegin
CREATE FUNCTION next_ending(a attachments, as_of timestamptz) RETURNS TABLE (reason text, detail text, due timestamptz) LANGUAGE sql STABLE AS $$
    SELECT e.reason, e.detail, e.due
    FROM limits l LEFT JOIN keys k ON k.id = a.key_id LEFT JOIN tickets t ON t.id = a.ticket_id LEFT JOIN revocations r ON r.attachment = a.id,
    LATERAL (VALUES
        (1, 'revoked', r.detail, CASE WHEN r.detail IS NOT NULL THEN a.started_at END),
        (2, 'revoked', 'key_expired', k.expires_at),
        (3, 'revoked', t.kind || '_expired', t.expires_at),
        (4, 'limit', 'max_duration', a.started_at + coalesce(nullif(k.max_duration, 0), nullif(l.max_duration, 0)) * interval '1 s'),
        (5, 'limit', 'idle', CASE WHEN a.kind <> 'link' THEN a.active_at + coalesce(nullif(k.idle_timeout, 0), nullif(l.idle_timeout, 0)) * interval '1 s' END)
    ) AS e (rank, reason, detail, due)
    WHERE e.due IS NOT NULL ORDER BY greatest(e.due, as_of), e.rank LIMIT 1
$$;
-- +goose StatementEnd

-- end_attachment is the only way that one ends, and reports whether this call did it.
-- A revocation that was committed before it gives the reason. Counts are totals, so
-- repeating them adds nothing, and a node that was swept while only cut off still completes them.
-- +goose StatementBegin
CREATE FUNCTION end_attachment(ending uuid, why text, how text, total_in bigint, total_out bigint, lasted interval,
    session_name text DEFAULT NULL) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    a attachments;
    revoked text;
BEGIN
    DELETE FROM attachments WHERE id = ending RETURNING * INTO a;
    DELETE FROM revocations WHERE attachment = ending RETURNING detail INTO revoked;
    IF NOT EXISTS (SELECT FROM endings WHERE (reason, detail) = (why, how))
            OR revoked IS NOT NULL AND NOT EXISTS (SELECT FROM endings WHERE (reason, detail) = ('revoked', revoked)) THEN
        RAISE 'no attachment ends as %/%', why, coalesce(revoked, how) USING ERRCODE = 'check_violation';
    END IF;
    IF a.id IS NULL THEN
        UPDATE audit SET detail = detail || jsonb_build_object(
                'bytes_in', greatest((detail -> 'bytes_in')::bigint, total_in), 'bytes_out', greatest((detail -> 'bytes_out')::bigint, total_out))
            WHERE attachment = ending;
        RETURN false;
    END IF;
    INSERT INTO audit (actor, via, address, action, machine_id, machine, subject, reason, detail, attachment)
        VALUES (a.actor, a.via, a.address, 'attachment.end', a.machine_id, coalesce((SELECT name FROM machines WHERE id = a.machine_id), a.machine),
            a.id, CASE WHEN revoked IS NULL THEN why ELSE 'revoked' END,
            jsonb_strip_nulls(jsonb_build_object('detail', coalesce(revoked, how), 'kind', a.kind,
                'session', a.session, 'session_name', nullif(session_name, ''), 'started_at', a.started_at,
                'duration', round(extract(epoch FROM greatest(coalesce(lasted, a.counted_at - a.started_at), '0'))::numeric, 3),
                'bytes_in', greatest(a.bytes_in, total_in), 'bytes_out', greatest(a.bytes_out, total_out))),
            a.id);
    RETURN true;
END $$;
-- +goose StatementEnd

-- An incarnation can be forgotten before the sweep, which must still know how long it lived.
-- +goose StatementBegin
CREATE FUNCTION note_last_alive() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE attachments SET counted_at = greatest(counted_at, least(OLD.expires_at, clock_timestamp()))
        WHERE node_id = OLD.node_id AND incarnation = OLD.id;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER note_last_alive AFTER DELETE ON incarnations FOR EACH ROW EXECUTE FUNCTION note_last_alive();

-- sweep_attachments ends some of those whose node has lost its lease, as of when it did.
-- +goose StatementBegin
CREATE FUNCTION sweep_attachments(batch integer) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    dead uuid[];
    a attachments;
    last_alive timestamptz;
    why text;
    how text;
    swept integer := 0;
BEGIN
    dead := ARRAY(SELECT id FROM (SELECT DISTINCT incarnation AS id FROM attachments) holders WHERE lease_left(id) IS NULL);
    FOR a IN SELECT * FROM attachments WHERE incarnation = ANY (dead) LIMIT batch FOR UPDATE SKIP LOCKED LOOP
        last_alive := greatest(a.counted_at, (SELECT expires_at FROM incarnations WHERE id = a.incarnation));
        SELECT reason, detail INTO why, how FROM next_ending(a, last_alive) WHERE due <= last_alive;
        PERFORM end_attachment(a.id, coalesce(why, 'node_died'), coalesce(how, 'lease_expired'), 0, 0, last_alive - a.started_at);
        swept := swept + 1;
    END LOOP;
    -- One that was made while its attachment was ending.
    DELETE FROM revocations WHERE attachment IN (
        SELECT attachment FROM revocations r WHERE NOT EXISTS (SELECT FROM attachments WHERE id = r.attachment) FOR UPDATE SKIP LOCKED);
    RETURN swept;
END $$;
-- +goose StatementEnd
