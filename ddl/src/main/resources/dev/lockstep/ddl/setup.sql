-- Prepares this database for one Lockstep mirror. It may be run again at any time.
BEGIN;
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL client_min_messages = warning;
SELECT pg_advisory_xact_lock(${lock});

DO $$
DECLARE
  space pg_namespace := (SELECT n FROM pg_namespace n WHERE nspname = 'lockstep');
  installed int := (SELECT substring(prosrc FROM '\d+')::int FROM pg_proc
                    WHERE pronamespace = space.oid AND proname = 'version');
  kept_mirrors text[];
  kept_identities text[];
BEGIN
  IF installed > ${version} THEN
    RAISE 'a newer Lockstep installed format % in this database', installed
      USING ERRCODE = 'LS001', HINT = 'Upgrade Lockstep';
  END IF;
  IF installed IS NULL AND EXISTS (SELECT FROM pg_class WHERE relnamespace = space.oid
      AND relkind <> 'i' AND relname NOT IN ('mirrors', 'identities', 'voucher')) THEN
    RAISE 'the schema lockstep exists, and Lockstep did not make it'
      USING ERRCODE = 'LS001', HINT = 'Rename that schema';
  END IF;
  IF installed IS NULL AND NOT ${subscribers_prepared} AND EXISTS (SELECT FROM pg_publication WHERE puballtables)
      AND NOT EXISTS (SELECT FROM pg_publication WHERE pubname = 'lockstep_' || ${mirror}) THEN
    RAISE 'the publication % sends all tables, so its subscribers would stop at the tables of the schema lockstep',
      (SELECT string_agg(quote_ident(pubname), ', ') FROM pg_publication WHERE puballtables)
      USING ERRCODE = 'LS001', HINT = ${subscribers_hint};
  END IF;
  -- A superuser must not run code that a lesser role can change, so only the settings are kept.
  IF (SELECT rolsuper FROM pg_roles WHERE rolname = current_user)
      AND NOT (SELECT rolsuper FROM pg_roles WHERE oid = space.nspowner) THEN
    IF (SELECT count(*) = 2 FROM pg_class WHERE relnamespace = space.oid AND relkind = 'r'
        AND relname IN ('mirrors', 'identities')) THEN
      kept_mirrors := ARRAY(SELECT format('%s', m.*) FROM ONLY lockstep.mirrors m);
      kept_identities := ARRAY(SELECT format('%s', i.*) FROM ONLY lockstep.identities i
        WHERE EXISTS (SELECT FROM pg_class WHERE oid = i.relation));
    END IF;
    DROP SCHEMA lockstep CASCADE;
  END IF;

  CREATE SCHEMA IF NOT EXISTS lockstep;
  CREATE TABLE IF NOT EXISTS lockstep.mirrors (
    name text PRIMARY KEY, role name NOT NULL, include_query bool NOT NULL, max_bytes int NOT NULL,
    manage_identity bool NOT NULL);
  -- The replica identity that a table had before it was set to FULL: a value of relreplident, or k if it
  -- is to come back as soon as the table's key suffices.
  CREATE TABLE IF NOT EXISTS lockstep.identities (
    relation regclass PRIMARY KEY, setting "char" NOT NULL, index name);
  -- Always empty. Any role can write a logical message, but only the triggers can write here.
  CREATE TABLE IF NOT EXISTS lockstep.voucher (xid int8 PRIMARY KEY, digest bytea, body text);
  INSERT INTO lockstep.mirrors SELECT (m::lockstep.mirrors).* FROM unnest(kept_mirrors) m;
  INSERT INTO lockstep.identities SELECT (i::lockstep.identities).* FROM unnest(kept_identities) i;
END $$;

CREATE OR REPLACE FUNCTION lockstep.version() RETURNS int LANGUAGE sql AS 'SELECT ${version}';

DROP FUNCTION IF EXISTS lockstep.create_publication, lockstep.virtual_column, lockstep.give_up();

${publication}
${identity}
${granted}

${filter}
${facts}
${triggers}

INSERT INTO lockstep.mirrors VALUES (${mirror}, ${role}, ${include_query}, ${max_bytes}, ${manage_identity})
ON CONFLICT (name) DO UPDATE
SET include_query = excluded.include_query, max_bytes = excluded.max_bytes,
  manage_identity = excluded.manage_identity,
  role = CASE WHEN excluded.role = current_user THEN mirrors.role ELSE excluded.role END;

DO $$
DECLARE
  item record;
BEGIN
  -- Default privileges may have given others more than they should have.
  FOR item IN
    SELECT DISTINCT CASE WHEN a.grantee = 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END AS role
    FROM (SELECT relacl, relowner FROM pg_class WHERE relnamespace = 'lockstep'::regnamespace
          UNION ALL SELECT proacl, proowner FROM pg_proc WHERE pronamespace = 'lockstep'::regnamespace
          UNION ALL SELECT nspacl, nspowner FROM pg_namespace WHERE nspname = 'lockstep') o(acl, owner),
      aclexplode(o.acl) a
    WHERE a.grantee <> o.owner
    UNION SELECT 'PUBLIC'
  LOOP
    EXECUTE format('REVOKE ALL ON SCHEMA lockstep FROM %1$s;
      REVOKE ALL ON ALL TABLES IN SCHEMA lockstep FROM %1$s;
      REVOKE ALL ON ALL FUNCTIONS IN SCHEMA lockstep FROM %1$s', item.role);
  END LOOP;
  -- Whoever could run pg_dump before still can.
  GRANT USAGE ON SCHEMA lockstep TO PUBLIC;
  GRANT SELECT ON ALL TABLES IN SCHEMA lockstep TO PUBLIC;
  GRANT EXECUTE ON FUNCTION lockstep.release TO PUBLIC;
  FOR item IN SELECT name, role FROM lockstep.mirrors LOOP
    IF EXISTS (SELECT FROM pg_roles WHERE rolname = item.role) THEN
      EXECUTE format('GRANT EXECUTE ON FUNCTION lockstep.configure, lockstep.keep_full, lockstep.publish,
        lockstep.filter, lockstep.unpublish, lockstep.uninstall TO %I', item.role);
    END IF;
    PERFORM lockstep.mend_publication(item.name);
  END LOOP;

  BEGIN
    FOR item IN SELECT * FROM (VALUES
      ('lockstep_start', 'ddl_command_start WHEN TAG IN (''ALTER TABLE'')', 'on_start'),
      ('lockstep_rewrite', 'table_rewrite', 'on_rewrite'),
      ('lockstep_drop', 'sql_drop', 'on_drop'),
      ('lockstep_code', 'ddl_command_end WHEN TAG IN (''CREATE INDEX'', ''CREATE STATISTICS'', ''ALTER SCHEMA'')', 'on_new_code'),
      ('lockstep_end', 'ddl_command_end', 'on_end')) t(name, event, function)
    LOOP
      IF NOT EXISTS (SELECT FROM pg_event_trigger WHERE evtname = item.name) THEN
        EXECUTE format('CREATE EVENT TRIGGER %I ON %s EXECUTE FUNCTION lockstep.%I()',
          item.name, item.event, item.function);
      END IF;
      -- To a mirror that is running, any edit looks as if the trigger had been off for a while.
      IF EXISTS (SELECT FROM pg_event_trigger WHERE evtname = item.name AND evtenabled <> 'A') THEN
        EXECUTE format('ALTER EVENT TRIGGER %I ENABLE ALWAYS', item.name);
      END IF;
    END LOOP;
  EXCEPTION WHEN insufficient_privilege THEN
    RAISE WARNING 'this role cannot create event triggers, so Lockstep will follow the catalog';
  END;
END $$;
COMMIT;
