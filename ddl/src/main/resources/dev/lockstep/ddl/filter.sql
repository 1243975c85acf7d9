-- Gives a listed table's entry a row filter, or none for NULL. The publication's comment then has a
-- line with the table, the entry, the position after which its changes are filtered, and the text.
--
-- The text comes from the mirror's role, and is parsed with the installer's rights. So it may hold
-- no second statement or table, and name nothing whose input would run a user's function: no type
-- outside pg_catalog, no column of such a type, and no whole row.
CREATE OR REPLACE FUNCTION lockstep.filter(mirror text, leaf oid, condition text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '250ms' AS $$
DECLARE
  publication text := 'lockstep_' || mirror;
  words name[] := ARRAY(
    SELECT coalesce(word[1], lower(word[2] COLLATE "C"))
    FROM regexp_matches(condition, '"([^"]*)"|''[^'']*''|([^\x01-/:-@\[-^`{-\x7f]+)', 'g') word);
  entry oid;
BEGIN
  PERFORM lockstep.authorize(mirror);
  IF mirror NOT IN (SELECT lockstep.mirrors_of(leaf)) THEN
    RETURN;
  END IF;
  EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', leaf::regclass);
  IF condition ~ ${never} OR regexp_replace(condition, ${quoted}, ' ', 'g') ~* ${unquoted}
      OR EXISTS (SELECT FROM pg_type WHERE typnamespace = pg_my_temp_schema()) THEN
    RAISE 'the row filter of % is not one plain condition', leaf::regclass USING ERRCODE = 'LS001', HINT = ${rules};
  ELSIF EXISTS (SELECT FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid WHERE a.attrelid = leaf
        AND a.attname = ANY (words) AND t.typnamespace <> 'pg_catalog'::regnamespace)
      OR EXISTS (SELECT FROM pg_class c WHERE c.oid = leaf AND c.relname = ANY (words)
        AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = leaf AND attname = c.relname)) THEN
    RAISE 'the row filter of % names a whole row, or a column of a type that is not built in', leaf::regclass
      USING ERRCODE = 'LS001', HINT = 'PostgreSQL cannot filter by those; correct where';
  ELSIF condition IS NOT NULL AND (SELECT relreplident <> 'f' FROM pg_class WHERE oid = leaf) THEN
    RAISE 'a row filter would make UPDATE and DELETE fail on %', leaf::regclass
      USING ERRCODE = 'LS001', HINT = format('Run ALTER TABLE %s REPLICA IDENTITY FULL', leaf::regclass);
  END IF;
  EXECUTE format('ALTER PUBLICATION %I DROP TABLE ONLY %s', publication, leaf::regclass);
  BEGIN
    EXECUTE format('ALTER PUBLICATION %I ADD TABLE ONLY %s%s', publication, leaf::regclass, ' WHERE (' || condition || ')');
  EXCEPTION WHEN syntax_error_or_access_rule_violation OR feature_not_supported OR data_exception THEN
    RAISE 'PostgreSQL refuses the row filter of %: %', leaf::regclass, SQLERRM
      USING ERRCODE = 'LS001', HINT = 'correct where, which needs the present names of the columns';
  END;
  SELECT r.oid INTO entry FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid
  WHERE p.pubname = publication AND r.prrelid = leaf;
  IF condition IS NULL THEN
    UPDATE lockstep.identities SET setting = 'k' WHERE relation = leaf AND setting IN ('d', 'i');
  ELSE
    PERFORM lockstep.remember(publication, 'filter ' || leaf, concat_ws(' ',
      entry, pg_current_wal_insert_lsn() - '0/0', encode(convert_to(condition, 'UTF8'), 'hex')));
  END IF;
END $$;
