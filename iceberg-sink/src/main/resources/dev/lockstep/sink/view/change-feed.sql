-- A feed that is older than the table's columns ends before the first batch that it cannot show,
-- so that a consumer waits there and skips nothing.
{changes}
WHERE _batch <= (
    SELECT max(batch) FROM {watermarks} WHERE tbl = {table} AND visible_at <= current_timestamp)
  AND _batch < (
    SELECT coalesce(min(_batch), 9223372036854775807) FROM {changelog} WHERE _version > {version})
