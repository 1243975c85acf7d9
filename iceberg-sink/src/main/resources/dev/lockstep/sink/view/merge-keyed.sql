-- The target's rows come before every change. One delete for each key is enough: the last.
SELECT {columns}
FROM (
  SELECT {targetAsSlots}, CAST(-1 AS bigint) AS _seq FROM {target} t
  UNION ALL
  SELECT {slots}, _seq FROM {changes} c WHERE _op = 'I'
) r
LEFT JOIN (
  SELECT {namedKey}, max(_seq) AS deleted_at FROM {changes} c WHERE _op = 'D' GROUP BY {key}
) d ON {sameKey}
WHERE d.deleted_at IS NULL OR d.deleted_at < r._seq
