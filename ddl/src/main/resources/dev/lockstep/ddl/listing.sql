-- What a mirror's stream depends on, as one JSON value. It reads only the catalog, so it works
-- whatever is installed. Takes the publication's name, and the tables to look at.
WITH publication AS (
  SELECT p.oid, ${edition} AS edition, ${whole} AS whole, obj_description(p.oid, 'pg_publication') AS comment
  FROM pg_publication p WHERE pubname = ?
), entries AS (
  SELECT r.prrelid, r.oid::int8 << 32 | p.edition AS stamp, CASE WHEN to_jsonb(r) ->> 'prqual' IS NOT NULL THEN
    regexp_match(p.comment, 'filter ' || r.prrelid || ' ' || r.oid || ' ([0-9]+) ([0-9a-f]+)') END AS filtering
  FROM publication p JOIN pg_publication_rel r ON r.prpubid = p.oid WHERE p.whole AND ${whole_entry}
), tables AS (
  SELECT c.oid::int8, e.stamp, e.filtering, ${readable} AND NOT ${row_security} AS readable,
    c.relispartition AND (SELECT relispartition FROM pg_class WHERE oid = pg_partition_root(c.oid)) AS detaching
  FROM pg_class c LEFT JOIN entries e ON e.prrelid = c.oid WHERE c.oid = ANY (?::oid[])
)
SELECT json_build_object(
  'publication', coalesce((SELECT oid::int8 FROM publication), 0),
  'reporting', coalesce((
    SELECT e.stamp # sum(t.xmin::text::int8)::int8
    FROM entries e JOIN pg_class c ON c.oid = e.prrelid AND c.relname = 'voucher'
    JOIN pg_namespace n ON n.oid = c.relnamespace AND n.nspname = 'lockstep'
    JOIN pg_proc f ON f.pronamespace = n.oid JOIN pg_event_trigger t ON t.evtfoid = f.oid AND t.evtname <> 'lockstep_barrier'
    GROUP BY e.stamp HAVING count(*) >= 4 AND bool_and(t.evtenabled = 'A')), 0),
  'tables', (
    SELECT coalesce(json_object_agg(oid, json_build_object(
      'stamp', coalesce(stamp, 0), 'readable', readable, 'detaching', detaching IS TRUE,
      'filter', convert_from(decode(filtering[2], 'hex'), 'UTF8'), 'filtered_after', coalesce(filtering[1]::int8, 0))), '{}')
    FROM tables))
