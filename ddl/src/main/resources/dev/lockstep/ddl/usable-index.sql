-- Whether the unique index i can identify rows in the stream.
(i.indisvalid AND i.indimmediate AND (
  current_setting('server_version_num')::int >= 180000 OR NOT EXISTS (
    SELECT FROM pg_attribute g WHERE g.attrelid = i.indrelid AND g.attgenerated <> ''
      AND g.attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1]))))
