-- What a mirror's role may do with the installer's rights: keep its own publication's list.

CREATE OR REPLACE FUNCTION lockstep.authorize(mirror text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF NOT pg_has_role(session_user, current_user, 'MEMBER') AND NOT EXISTS (
      SELECT FROM lockstep.mirrors m JOIN pg_roles r ON r.rolname = m.role
      WHERE m.name = mirror AND pg_has_role(session_user, r.oid, 'MEMBER')) THEN
    RAISE insufficient_privilege
      USING MESSAGE = format('the mirror %s was not set up for the role %s', mirror, session_user);
  END IF;
END $$;

CREATE OR REPLACE FUNCTION lockstep.mirrors_of(leaf oid) RETURNS SETOF text LANGUAGE sql STABLE AS $$
  SELECT m.name FROM pg_publication_rel r
  JOIN pg_publication p ON p.oid = r.prpubid JOIN lockstep.mirrors m ON p.pubname = 'lockstep_' || m.name
  WHERE r.prrelid = leaf
$$;

CREATE OR REPLACE FUNCTION lockstep.create_publication(mirror text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM pg_publication WHERE pubname = 'lockstep_' || mirror) THEN
    EXECUTE format('CREATE PUBLICATION %I WITH (publish_via_partition_root = false%s)',
      'lockstep_' || mirror, CASE WHEN current_setting('server_version_num')::int >= 180000
        THEN ', publish_generated_columns = stored' END);
  END IF;
  IF mirror NOT IN (SELECT lockstep.mirrors_of('lockstep.voucher'::regclass)) THEN
    EXECUTE format('ALTER PUBLICATION %I ADD TABLE lockstep.voucher', 'lockstep_' || mirror);
  END IF;
END $$;

-- Whether UPDATE and DELETE would fail on this table for want of a replica identity, if published.
CREATE OR REPLACE FUNCTION lockstep.lacks_identity(leaf oid) RETURNS bool LANGUAGE sql STABLE AS $$
  SELECT c.relreplident <> 'f' AND NOT EXISTS (
    SELECT FROM pg_index i WHERE i.indrelid = c.oid AND i.indisvalid AND i.indimmediate
      AND CASE c.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END)
  FROM pg_class c WHERE c.oid = leaf
$$;

-- PostgreSQL refuses UPDATE and DELETE when a FULL identity holds a column that cannot be published.
CREATE OR REPLACE FUNCTION lockstep.virtual_column(leaf oid) RETURNS name LANGUAGE sql STABLE AS $$
  SELECT min(attname::text) FROM pg_attribute
  WHERE attrelid = leaf AND attgenerated = 'v' AND NOT attisdropped
$$;

CREATE OR REPLACE FUNCTION lockstep.set_full(leaf oid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO lockstep.identities
  SELECT c.oid, c.relreplident, (SELECT x.relname FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid
                                 WHERE i.indrelid = c.oid AND i.indisreplident)
  FROM pg_class c WHERE c.oid = leaf
  ON CONFLICT (relation) DO UPDATE SET setting = excluded.setting, index = excluded.index;
  EXECUTE format('ALTER TABLE ONLY %s REPLICA IDENTITY FULL', leaf::regclass);
END $$;

CREATE OR REPLACE FUNCTION lockstep.configure(mirror text, query bool, bytes int, manage bool) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM lockstep.authorize(mirror);
  UPDATE lockstep.mirrors SET include_query = query, max_bytes = bytes, manage_identity = manage
  WHERE name = mirror AND (include_query, max_bytes, manage_identity) <> (query, bytes, manage);
  PERFORM lockstep.create_publication(mirror);
END $$;

CREATE OR REPLACE FUNCTION lockstep.publish(mirror text, leaf oid, set_full bool) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '250ms' AS $$
DECLARE
  relation pg_class := (SELECT c FROM pg_class c WHERE oid = leaf);
BEGIN
  PERFORM lockstep.authorize(mirror);
  IF relation.oid IS NULL OR relation.relkind <> 'r' OR relation.relpersistence <> 'p'
      OR relation.relnamespace::regnamespace::text ~ '^(pg_.*|information_schema|lockstep)$' THEN
    RETURN;
  END IF;
  UPDATE lockstep.identities i SET setting = 'd' WHERE set_full AND i.relation = leaf AND setting = 'k';
  set_full := set_full AND relation.relreplident <> 'f';
  IF NOT set_full AND mirror IN (SELECT lockstep.mirrors_of(leaf)) THEN
    RETURN;
  END IF;
  -- Locked first, so that no key can go between the checks and the commit.
  -- This lock stops no row from changing, and only a wait past deadlock_timeout ends an autovacuum.
  SET LOCAL lock_timeout = '1200ms';
  EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', leaf::regclass);
  SET LOCAL lock_timeout = '250ms';
  IF lockstep.virtual_column(leaf) IS NOT NULL AND NOT set_full
      AND EXISTS (SELECT FROM pg_index WHERE indrelid = leaf AND indisprimary AND indimmediate AND indisvalid) THEN
    -- It has gained a key since it was given FULL, which now stands in the way.
    DELETE FROM lockstep.identities i WHERE i.relation = leaf;
    IF FOUND THEN
      EXECUTE format('ALTER TABLE ONLY %s REPLICA IDENTITY DEFAULT', leaf::regclass);
    END IF;
  END IF;
  IF (set_full OR (SELECT relreplident = 'f' FROM pg_class WHERE oid = leaf))
      AND lockstep.virtual_column(leaf) IS NOT NULL THEN
    RAISE 'publishing % with FULL identity would make its UPDATE and DELETE fail, because % is a virtual generated column',
      leaf::regclass, quote_ident(lockstep.virtual_column(leaf))
      USING ERRCODE = 'LS001', HINT = 'Give the table a primary key and the default replica identity, or make the column STORED';
  END IF;
  IF set_full THEN
    PERFORM lockstep.set_full(leaf);
  ELSIF lockstep.lacks_identity(leaf) THEN
    RAISE 'publishing % would make its UPDATE and DELETE fail, because it has no replica identity', leaf::regclass
      USING ERRCODE = 'LS001', HINT = format('Add a primary key, or run ALTER TABLE %s REPLICA IDENTITY FULL', leaf::regclass);
  END IF;
  IF mirror NOT IN (SELECT lockstep.mirrors_of(leaf)) THEN
    EXECUTE format('ALTER PUBLICATION %I ADD TABLE ONLY %s', 'lockstep_' || mirror, leaf::regclass);
  END IF;
END $$;

CREATE OR REPLACE FUNCTION lockstep.unpublish(mirror text, leaf oid) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '250ms' AS $$
DECLARE
  earlier lockstep.identities;
BEGIN
  PERFORM lockstep.authorize(mirror);
  IF mirror IN (SELECT lockstep.mirrors_of(leaf)) THEN
    EXECUTE format('ALTER PUBLICATION %I DROP TABLE ONLY %s', 'lockstep_' || mirror, leaf::regclass);
  END IF;
  -- Any other publication, Lockstep's or not, may have come to rely on FULL.
  DELETE FROM lockstep.identities WHERE relation = leaf AND NOT EXISTS (
    SELECT FROM pg_publication_tables t
    WHERE format('%I.%I', t.schemaname, t.tablename)
      IN (leaf::regclass::text, pg_partition_root(leaf)::text))
  RETURNING * INTO earlier;
  IF FOUND AND (SELECT relreplident = 'f' FROM pg_class WHERE oid = leaf) THEN
    EXECUTE format('ALTER TABLE ONLY %s REPLICA IDENTITY %s', leaf::regclass, CASE
      WHEN earlier.setting = 'n' THEN 'NOTHING'
      WHEN EXISTS (SELECT FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid
                   WHERE i.indrelid = leaf AND x.relname = earlier.index AND i.indisunique)
        THEN format('USING INDEX %I', earlier.index)
      ELSE 'DEFAULT' END);
  END IF;
END $$;

CREATE OR REPLACE FUNCTION lockstep.uninstall(mirror text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '250ms' AS $$
BEGIN
  PERFORM lockstep.authorize(mirror);
  PERFORM pg_advisory_xact_lock(${lock});
  EXECUTE format('DROP PUBLICATION IF EXISTS %I', 'lockstep_' || mirror);
  DELETE FROM lockstep.mirrors WHERE name = mirror;
  IF NOT EXISTS (SELECT FROM lockstep.mirrors) THEN
    DROP EVENT TRIGGER IF EXISTS lockstep_start, lockstep_rewrite, lockstep_drop, lockstep_end;
    DROP SCHEMA lockstep CASCADE;
  END IF;
END $$;
