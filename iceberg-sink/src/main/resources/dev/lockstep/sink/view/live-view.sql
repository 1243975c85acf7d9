WITH mark AS (
  SELECT max(batch) AS batch, max(total) AS total, max(epoch) AS epoch
  FROM {watermarks}
  WHERE tbl = {table} AND visible_at <= current_timestamp
),
unapplied AS (SELECT * FROM {changelog} WHERE _batch > {batch}),
-- The view, the watermarks and the changelog are loaded one after the other, and any may be older
-- or newer than the rest. This fails unless they belong together.
guard AS (
  SELECT CASE
    WHEN max(m.epoch) = {epoch} AND max(m.batch) >= {batch}
      AND coalesce(sum(g.n), 0) = max(m.total) - {total}
    THEN max(m.batch) ELSE CAST({fail} AS bigint) END AS batch
  FROM mark m
  LEFT JOIN (SELECT _batch, count(*) AS n FROM unapplied GROUP BY _batch) g ON g._batch <= m.batch
)
{merge}
