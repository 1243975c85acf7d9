-- A delete ends the row that came just before it under the same key: an insert, or else the
-- target's. Each row then has a span of batches, and only the last step needs the watermark.
-- That keeps the deletes free of joins, without which Trino would shuffle the whole target.
SELECT {columns}
FROM (
  SELECT {targetAsSlots}, CAST(0 AS bigint) AS _batch, CAST(-1 AS bigint) AS _seq FROM {target} t
  UNION ALL
  SELECT {slots}, _batch, _seq FROM {unapplied} c WHERE _op = 'I'
) r
LEFT JOIN (
  SELECT * FROM (
    SELECT {namedKey}, _op, _batch AS deleted_in,
      lag(_seq, 1, -1) OVER (PARTITION BY {key} ORDER BY _seq) AS deleted_seq
    FROM {unapplied} c
  ) c
  WHERE _op = 'D'
) d ON {sameKey} AND r._seq = d.deleted_seq
WHERE {alive}
