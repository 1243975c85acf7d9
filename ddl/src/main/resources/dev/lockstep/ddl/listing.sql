-- What a mirror's stream depends on, as one JSON value. It reads only the catalog, so it works
-- whatever is installed. Takes the publication's name, and the tables to look at.
WITH publication AS (
  SELECT p.oid, ${edition} AS edition, ${whole} AS whole, obj_description(p.oid, 'pg_publication') AS comment
  FROM pg_publication p WHERE pubname = ?
), voucher AS MATERIALIZED (
  SELECT c.oid, sum(t.xmin::text::int8)::int8 AS triggers
  FROM pg_event_trigger t JOIN pg_proc f ON f.oid = t.evtfoid
  JOIN pg_namespace n ON n.oid = f.pronamespace AND n.nspname = 'lockstep'
  JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = 'voucher'
  WHERE t.evtname <> 'lockstep_barrier'
  GROUP BY c.oid HAVING count(*) >= 4 AND bool_and(t.evtenabled = 'A')
), tables AS (
  SELECT c.oid::int8, e.stamp, e.filtering, ${readable} AND NOT ${row_security} AS readable,
    c.relispartition AND (SELECT relispartition FROM pg_class WHERE oid = pg_partition_root(c.oid)) AS detaching
  FROM pg_class c LEFT JOIN LATERAL (
    SELECT r.oid::int8 << 32 | p.edition AS stamp, CASE WHEN to_jsonb(r) ->> 'prqual' IS NOT NULL THEN
      regexp_match(p.comment, 'filter ' || r.prrelid || ' ' || r.oid || ' ([0-9]+) ([0-9a-f]+)') END AS filtering
    FROM publication p JOIN pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = c.oid
    WHERE p.whole AND ${whole_entry}
    -- Each entry is looked up by itself. The planner expects only one, and would join them in a loop.
    LIMIT 1) e ON true
  WHERE c.oid = ANY (?::oid[] || ARRAY(SELECT oid FROM voucher))
)
SELECT json_build_object(
  'publication', coalesce((SELECT oid::int8 FROM publication), 0),
  'reporting', coalesce((SELECT stamp # triggers FROM tables JOIN voucher v ON v.oid::int8 = tables.oid), 0),
  'tables', (
    SELECT coalesce(json_object_agg(oid, json_build_object(
      'stamp', coalesce(stamp, 0), 'readable', readable, 'detaching', detaching IS TRUE,
      'filter', convert_from(decode(filtering[2], 'hex'), 'UTF8'), 'filtered_after', coalesce(filtering[1]::int8, 0))), '{}')
    FROM tables WHERE oid NOT IN (SELECT v.oid::int8 FROM voucher v)))
