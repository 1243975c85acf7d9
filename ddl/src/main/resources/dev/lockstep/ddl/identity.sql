-- A published table needs a replica identity, or its UPDATE and DELETE fail. These functions give
-- FULL to a table whose key does not suffice, and give its earlier identity back once that does.

-- Whether UPDATE and DELETE would fail on this table for want of a replica identity, if published.
-- A mirror's row filter needs FULL.
CREATE OR REPLACE FUNCTION lockstep.lacks_identity(leaf oid) RETURNS bool LANGUAGE sql STABLE AS $$
  SELECT c.relreplident <> 'f' AND (NOT EXISTS (
      SELECT FROM pg_index i WHERE i.indrelid = c.oid AND i.indisvalid AND i.indimmediate
        AND CASE c.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END)
    OR EXISTS (
      SELECT FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid
      JOIN lockstep.mirrors m ON p.pubname = 'lockstep_' || m.name
      WHERE r.prrelid = c.oid AND to_jsonb(r) ->> 'prqual' IS NOT NULL))
  FROM pg_class c WHERE c.oid = leaf
$$;

-- Why PostgreSQL would refuse UPDATE and DELETE on this table under FULL identity, if it would. It
-- demands that every publication of those commands sends every column of the identity.
CREATE OR REPLACE FUNCTION lockstep.against_full(leaf oid) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT format('%I is a virtual generated column', attname) FROM pg_attribute
  WHERE attrelid = leaf AND attgenerated = 'v' AND NOT attisdropped
  UNION ALL
  SELECT format('the publication %I lists only some of its columns', p.pubname)
  FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid AND (p.pubupdate OR p.pubdelete)
  WHERE r.prrelid = ANY (leaf || ARRAY(SELECT relid::oid FROM pg_partition_ancestors(leaf) WHERE p.pubviaroot))
    AND to_jsonb(r) ->> 'prattrs' IS NOT NULL
  UNION ALL
  SELECT format('the publication %I does not send its generated columns', p.pubname)
  FROM pg_publication p
  WHERE (p.pubupdate OR p.pubdelete) AND to_jsonb(p) ->> 'pubgencols' = 'n'
    AND p.pubname NOT IN (SELECT 'lockstep_' || name FROM lockstep.mirrors)
    AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = leaf AND attgenerated = 's' AND NOT attisdropped)
    AND EXISTS (SELECT FROM pg_get_publication_tables(p.pubname::text) t
                WHERE t.relid = leaf OR t.relid IN (SELECT a.relid FROM pg_partition_ancestors(leaf) a))
  LIMIT 1
$$;

-- The columns of the index of this name, if that can be a table's identity, or with no name of its
-- primary key. PostgreSQL evaluates an index's expressions before it refuses them, so they are
-- ruled out here, where no function of the table's owner can run.
CREATE OR REPLACE FUNCTION lockstep.key_columns(relation oid, index name) RETURNS name[] LANGUAGE sql STABLE AS $$
  SELECT array_agg(a.attname)
  FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid
  JOIN pg_attribute a ON a.attrelid = relation AND a.attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1])
  WHERE i.indrelid = relation AND coalesce(x.relname = index, i.indisprimary)
    AND i.indisunique AND i.indexprs IS NULL AND i.indpred IS NULL AND
${usable}
  HAVING bool_and(a.attnotnull)
$$;

CREATE OR REPLACE FUNCTION lockstep.identity_index(relation oid) RETURNS name LANGUAGE sql STABLE AS $$
  SELECT x.relname FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid
  WHERE i.indrelid = relation AND i.indisreplident
$$;

-- Whether this index of a leaf, or else its primary key, tells apart the rows of its whole table.
CREATE OR REPLACE FUNCTION lockstep.key_suffices(leaf oid, index name) RETURNS bool LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN root = leaf THEN own IS NOT NULL
    ELSE (own @> lockstep.key_columns(root, lockstep.identity_index(root))) IS TRUE END
  FROM coalesce(pg_partition_root(leaf)::oid, leaf) root,
    coalesce(lockstep.key_columns(leaf, index), lockstep.key_columns(leaf, NULL)) own
$$;

CREATE OR REPLACE FUNCTION lockstep.set_full(leaf oid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO lockstep.identities
  SELECT c.oid,
    CASE WHEN c.relreplident = 'n' OR lockstep.key_suffices(leaf, x) THEN c.relreplident ELSE 'k' END, x
  FROM pg_class c, lockstep.identity_index(leaf) x WHERE c.oid = leaf
  ON CONFLICT (relation) DO UPDATE SET setting = excluded.setting, index = excluded.index;
  EXECUTE format('ALTER TABLE ONLY %s REPLICA IDENTITY FULL', leaf::regclass);
END $$;

-- Gives a table the identity that it had before set_full.
CREATE OR REPLACE FUNCTION lockstep.restore_identity(leaf oid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  earlier lockstep.identities;
BEGIN
  DELETE FROM lockstep.identities WHERE relation = leaf RETURNING * INTO earlier;
  IF FOUND AND (SELECT relreplident = 'f' FROM pg_class WHERE oid = leaf) THEN
    -- Locked first, so that no other index can take the name between the look and the command.
    EXECUTE format('LOCK TABLE ONLY %s', leaf::regclass);
    EXECUTE format('ALTER TABLE ONLY %s REPLICA IDENTITY %s', leaf::regclass, CASE
      WHEN earlier.setting = 'n' THEN 'NOTHING'
      WHEN earlier.index IS NOT NULL AND lockstep.key_columns(leaf, earlier.index) IS NOT NULL
        THEN format('USING INDEX %I', earlier.index)
      ELSE 'DEFAULT' END);
  END IF;
END $$;

-- Whether a leaf was given FULL for a reason that has ended. A row filter may rely on it, and so does
-- a mirror with branches, or one that has not yet said whether it has any.
CREATE OR REPLACE FUNCTION lockstep.regained_key(leaf oid) RETURNS bool LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM lockstep.identities
      WHERE relation = leaf AND setting = 'k' AND lockstep.key_suffices(leaf, index))
    AND NOT EXISTS (SELECT FROM pg_publication_rel r
      WHERE prrelid IN (leaf, pg_partition_root(leaf)) AND to_jsonb(r) ->> 'prqual' IS NOT NULL)
    AND NOT EXISTS (SELECT FROM lockstep.mirrors_of(leaf) m JOIN pg_publication p ON p.pubname = 'lockstep_' || m
      WHERE (obj_description(p.oid, 'pg_publication') ~ 'branches none') IS NOT TRUE)
$$;

-- Takes a table off the mirrors' lists. The job puts it back, with a new copy, when it can.
CREATE OR REPLACE FUNCTION lockstep.withdraw(leaf oid, spare_managed bool DEFAULT false) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  mirror text;
BEGIN
  FOR mirror IN SELECT name FROM lockstep.mirrors_of(leaf) name JOIN lockstep.mirrors USING (name)
    WHERE NOT (spare_managed AND manage_identity)
  LOOP
    EXECUTE format('ALTER PUBLICATION %I DROP TABLE ONLY %s', 'lockstep_' || mirror, leaf::regclass);
  END LOOP;
  IF FOUND THEN
    PERFORM lockstep.emit(json_build_object('doubted', ARRAY[leaf::int8]));
  END IF;
END $$;

-- Keeps UPDATE and DELETE working on those of these tables that a mirror publishes.
CREATE OR REPLACE FUNCTION lockstep.protect(tables oid[]) RETURNS void LANGUAGE plpgsql
SET lock_timeout = '1s' AS $$
DECLARE
  leaf pg_class;
BEGIN
  FOR leaf IN SELECT * FROM pg_class c WHERE oid = ANY (tables)
    AND EXISTS (SELECT FROM pg_publication_rel WHERE prrelid = c.oid)
  LOOP
    IF leaf.relreplident <> 'f' AND NOT lockstep.lacks_identity(leaf.oid) THEN
      -- The user has chosen an identity, and any later FULL is theirs too.
      DELETE FROM lockstep.identities WHERE relation = leaf.oid;
    ELSIF leaf.relreplident = 'f' AND lockstep.regained_key(leaf.oid) THEN
      -- If the user names this table's identity, it is now theirs.
      IF EXISTS (SELECT FROM string_to_table(lower(current_query()), ';') statement
          WHERE statement ~ 'replica\s+identity' AND strpos(statement, lower(leaf.relname)) > 0) THEN
        DELETE FROM lockstep.identities WHERE relation = leaf.oid;
      ELSE
        PERFORM lockstep.restore_identity(leaf.oid);
      END IF;
    ELSIF lockstep.against_full(leaf.oid) IS NOT NULL THEN
      PERFORM lockstep.withdraw(leaf.oid);
      PERFORM lockstep.restore_identity(leaf.oid);
    ELSIF leaf.relreplident <> 'f' THEN
      BEGIN
        PERFORM lockstep.withdraw(leaf.oid, spare_managed => true);
      EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
        RAISE WARNING 'lockstep sets REPLICA IDENTITY FULL on %, as its publication is locked', leaf.oid::regclass;
      END;
      IF EXISTS (SELECT lockstep.mirrors_of(leaf.oid)) THEN
        PERFORM lockstep.set_full(leaf.oid);
      END IF;
    END IF;
  END LOOP;
EXCEPTION WHEN OTHERS THEN
  RAISE WARNING 'lockstep could not set the replica identity of %: %', leaf.oid::regclass, SQLERRM;
END $$;
