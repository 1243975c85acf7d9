-- Each transaction changes one table. Updates are scattered over its first rows by a large prime,
-- and deletes take rows that an earlier transaction inserted.
DO $$
DECLARE
  name text;
  turn bigint;
BEGIN
  FOR i IN {from}..{until} - 1 LOOP
    name := 't' || i % {tables} + 1;
    turn := i / {tables};
    IF {inserts} > 0 THEN
      EXECUTE format('INSERT INTO %I SELECT * FROM orders($1, $2)', name)
        USING {rows} + turn * {inserts} + 1, {rows} + (turn + 1) * {inserts};
    END IF;
    IF {updates} > 0 THEN
      EXECUTE format('UPDATE %I SET status = ''paid'', total = total + 1 WHERE {key} = ANY ($1)', name)
        USING ARRAY(SELECT key_of((turn * {updates} + u) * 611953 % {rows} + 1) FROM generate_series(1, {updates}) u);
    END IF;
    IF {deletes} > 0 THEN
      EXECUTE format('DELETE FROM %I WHERE {key} = ANY ($1)', name)
        USING ARRAY(SELECT key_of({rows} + greatest(turn - 1, 0) * {inserts} + d) FROM generate_series(1, {deletes}) d);
    END IF;
    COMMIT;
  END LOOP;
END $$;
