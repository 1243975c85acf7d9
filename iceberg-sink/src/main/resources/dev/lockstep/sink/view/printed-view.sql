-- The view names no snapshot, so the target's own snapshots say where it stands. An engine may load
-- them apart from the rows. So they are named before the rows and again after, and must agree.
WITH applied AS (
  SELECT max(batch_no) AS batch_no, max(total_rows) AS total_rows, max(epoch_no) AS epoch_no,
    max(CASE WHEN defined_as = {definition} THEN batch_no END) AS defined_at, max(committed_at) AS read_at
  FROM (SELECT {position}, committed_at FROM {snapshots} s) s
),
target_rows AS (SELECT * FROM {target}),
moved AS (SELECT max(made_current_at) AS moved_at FROM {history} h),
shown AS (
  SELECT max(batch) AS batch_no, max(total) AS total_rows, max({epoch}) AS epoch_no, max(refusal) AS refusal
  FROM {watermarks} WHERE tbl = {table} AND visible_at <= {now}
),
unapplied AS (SELECT * FROM {changelog} WHERE _batch > (SELECT batch_no FROM applied)),
checked AS (
  SELECT CASE WHEN a.defined_at = a.batch_no AND m.moved_at <= a.read_at
      AND s.epoch_no = a.epoch_no AND s.batch_no >= a.batch_no AND coalesce(u.n, 0) >= s.total_rows - a.total_rows
      AND (s.total_rows = a.total_rows OR u.newest >= s.batch_no) THEN s.batch_no END AS last_batch,
    CASE WHEN a.batch_no IS NULL THEN {unplaced}
      WHEN a.defined_at = a.batch_no THEN s.refusal ELSE {outdated} END AS refusal
  FROM applied a CROSS JOIN shown s CROSS JOIN moved m
  CROSS JOIN (SELECT count(*) AS n, max(_batch) AS newest FROM unapplied) u
),
guarded AS (SELECT {checked} AS last_batch FROM checked)
{merge}
