-- The last batch for a view to merge. The view, the watermarks and the changelog are loaded one after
-- the other, and any may be older or newer than the rest. This fails unless they belong together. It
-- gives -1, and so no rows, in an epoch that another part of the view answers for.
(SELECT {checked} FROM (
  SELECT CASE
      WHEN max(epoch) = {epoch} AND max(batch) >= {batch} AND count(changed) >= max(total) - {total}
        AND (max(total) = {total} OR max(changed) >= max(batch)) THEN max(batch)
      WHEN max(epoch) IN ({otherEpochs}) THEN -1 END AS last_batch,
    max(refusal) AS refusal
  FROM (
    SELECT batch, total, epoch, refusal, NULL AS changed FROM {watermarks}
    WHERE tbl = {table} AND visible_at <= current_timestamp
    UNION ALL
    SELECT NULL, NULL, NULL, NULL, _batch FROM {changelog} WHERE _batch > {batch}
  ) g
) g)
