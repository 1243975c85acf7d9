-- As merge-sorted.sql, but only the rows that resemble a deleted one are sorted. The others pass
-- straight through, and of them only the columns that the query wants are read. The sieve may hold
-- deletes that are not visible yet: those only send more rows to be sorted, and it needs no watermark.
SELECT {columns}
FROM (
  SELECT {slots}, _batch
  FROM (
    SELECT {targetAsSlots}, CAST(0 AS bigint) AS _batch FROM {target} t
    UNION ALL
    SELECT {slots}, _batch FROM {unapplied} c WHERE _op = 'I'
  ) r
  LEFT JOIN (SELECT DISTINCT {namedKey} FROM {unapplied} c WHERE _op = 'D') d ON {sameKey}
  WHERE d.k0 IS NULL
  UNION ALL
  SELECT {slots}, 0
  FROM (
    SELECT {slots},
      sum(weight) OVER (
        PARTITION BY {identity} ORDER BY weight, _seq ROWS UNBOUNDED PRECEDING) AS balance
    FROM (
      SELECT {targetAsSlots}, CAST(-1 AS bigint) AS _seq, 1 AS weight FROM {target} t
      UNION ALL
      SELECT {slots}, _seq, CASE _op WHEN 'D' THEN -1 ELSE 1 END FROM {changes} c
    ) r
    JOIN (SELECT DISTINCT {namedKey} FROM {unapplied} c WHERE _op = 'D') d ON {sameKey}
  ) r
  WHERE balance > 0
) r
WHERE _batch <= {guarded}
