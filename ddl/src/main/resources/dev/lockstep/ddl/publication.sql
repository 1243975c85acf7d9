-- Each mirror's publication, which anyone with the right may have edited.

CREATE OR REPLACE FUNCTION lockstep.mirrors_of(leaf oid) RETURNS SETOF text LANGUAGE sql STABLE AS $$
  SELECT m.name FROM pg_publication_rel r
  JOIN pg_publication p ON p.oid = r.prpubid JOIN lockstep.mirrors m ON p.pubname = 'lockstep_' || m.name
  WHERE r.prrelid = leaf
$$;

-- Keeps one line for each subject in a publication's comment. A table would do, but every subscriber
-- to all tables would need it too.
CREATE OR REPLACE FUNCTION lockstep.remember(publication text, subject text, fact text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('COMMENT ON PUBLICATION %I IS %L', publication, concat_ws(E'\n', (
    SELECT string_agg(line, E'\n')
    FROM pg_publication p, string_to_table(obj_description(p.oid, 'pg_publication'), E'\n') line
    WHERE p.pubname = publication AND NOT starts_with(line, subject || ' ')
      AND (NOT starts_with(line, 'filter ') OR split_part(line, ' ', 3) IN (SELECT oid::text FROM pg_publication_rel))), subject || ' ' || fact));
END $$;

-- The mirrors' publications that send every change, with the edition of their options.
CREATE OR REPLACE FUNCTION lockstep.editions() RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT jsonb_object_agg(p.oid, jsonb_build_object('edit', p.xmin::text, 'edition',
${edition}))
  FROM pg_publication p JOIN lockstep.mirrors m ON p.pubname = 'lockstep_' || m.name
  WHERE
${whole}
$$;

-- Follows a command on any publication. earlier: what editions said before it.
CREATE OR REPLACE FUNCTION lockstep.publication_changed(earlier jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  -- A note from earlier in this transaction would cover this edit too.
  PERFORM lockstep.remember(p.pubname, 'edit', 'harmed it')
  FROM jsonb_each(earlier) was JOIN pg_publication p ON p.oid = was.key::oid
  WHERE (lockstep.editions() ? was.key) IS NOT TRUE;
  -- An older snapshot may have missed an edit in between.
  PERFORM lockstep.remember(p.pubname, 'edit', format('%s continues %s', p.xmin, was.value -> 'edition'))
  FROM jsonb_each(earlier) was JOIN pg_publication p ON p.oid = was.key::oid
  WHERE lockstep.editions() ? was.key AND p.xmin::text <> was.value ->> 'edit'
    AND current_setting('transaction_isolation') = 'read committed';
  PERFORM lockstep.protect(ARRAY(
    SELECT relation::oid FROM lockstep.identities WHERE lockstep.against_full(relation) IS NOT NULL));
END $$;

-- Makes a mirror's publication as it should be. A table with a column list or someone else's row
-- filter is taken off, and the job puts it back with a new copy.
CREATE OR REPLACE FUNCTION lockstep.mend_publication(mirror text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  publication text := 'lockstep_' || mirror;
  version int := current_setting('server_version_num');
  options text := 'publish = ''insert, update, delete, truncate'', publish_via_partition_root = false'
    || CASE WHEN version >= 180000 THEN ', publish_generated_columns = stored' ELSE '' END;
  excess text;
BEGIN
  PERFORM pg_advisory_xact_lock(${lock});
  IF EXISTS (SELECT FROM pg_publication WHERE pubname = publication AND puballtables) THEN
    EXECUTE format('DROP PUBLICATION %I', publication);
  END IF;
  IF NOT EXISTS (SELECT FROM pg_publication WHERE pubname = publication) THEN
    EXECUTE format('CREATE PUBLICATION %I WITH (%s)', publication, options);
    PERFORM lockstep.remember(publication, 'branches', 'none');
  END IF;
  FOR excess IN
    SELECT 'TABLE ONLY ' || r.prrelid::regclass FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid
    WHERE p.pubname = publication AND NOT ${whole_entry}
    UNION ALL
    SELECT 'TABLES IN SCHEMA ' || quote_ident(a.object_names[1])
    FROM pg_depend d JOIN pg_publication p ON d.refclassid = 'pg_publication'::regclass AND d.refobjid = p.oid,
      pg_identify_object_as_address(d.classid, d.objid, 0) a
    WHERE p.pubname = publication AND d.classid = to_regclass('pg_publication_namespace')
  LOOP
    EXECUTE format('ALTER PUBLICATION %I DROP %s', publication, excess);
  END LOOP;
  IF NOT EXISTS (SELECT FROM pg_publication p WHERE pubname = publication AND ${whole}) THEN
    EXECUTE format('ALTER PUBLICATION %I SET (%s)', publication, options);
  END IF;
  IF mirror NOT IN (SELECT lockstep.mirrors_of('lockstep.voucher'::regclass)) THEN
    EXECUTE format('ALTER PUBLICATION %I ADD TABLE lockstep.voucher', publication);
  END IF;
  -- In these releases a sender that decodes a transaction which was open while a table was published
  -- goes on taking the table for unpublished, from a cached list of its publications. Only a change
  -- to pg_publication_rel, about any table, clears those lists.
  IF version < 140018 OR version BETWEEN 150000 AND 150012 OR version BETWEEN 160000 AND 160008
      OR version BETWEEN 170000 AND 170004 THEN
    CREATE PUBLICATION "lockstep refresh" FOR TABLE lockstep.voucher;
    DROP PUBLICATION "lockstep refresh";
  END IF;
END $$;
