-- The database's own history. It is written inside each change's transaction,
-- so it holds exactly what was committed.
CREATE SCHEMA seen;
CREATE TABLE seen.routes (n bigserial, at timestamptz, machine text, epoch bigint, owner text, connection text);
CREATE TABLE seen.leases (n bigserial, asked timestamptz, at timestamptz, incarnation text, node text, expires timestamptz);

-- The notice shows a link which transaction claims or releases.
CREATE FUNCTION seen.route() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO seen.routes VALUES (DEFAULT, clock_timestamp(), NEW.machine_id, NEW.epoch,
        coalesce(NEW.owner::text, ''), coalesce(NEW.connection::text, ''));
    IF NEW.connection IS DISTINCT FROM OLD.connection THEN
        RAISE NOTICE 'seen: %', CASE WHEN NEW.owner IS NULL THEN 'release' ELSE 'claim' END;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER seen AFTER INSERT OR UPDATE ON routes FOR EACH ROW EXECUTE FUNCTION seen.route();

CREATE FUNCTION seen.lease() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO seen.leases VALUES (DEFAULT, statement_timestamp(), clock_timestamp(), coalesce(NEW.id, OLD.id),
        coalesce((SELECT name FROM nodes WHERE id = coalesce(NEW.node_id, OLD.node_id)), ''), coalesce(NEW.expires_at, clock_timestamp()));
    RETURN NULL;
END $$;
CREATE TRIGGER seen AFTER INSERT OR UPDATE OR DELETE ON incarnations FOR EACH ROW EXECUTE FUNCTION seen.lease();

-- Records the leases that were granted before the trigger.
UPDATE incarnations SET expires_at = expires_at;
