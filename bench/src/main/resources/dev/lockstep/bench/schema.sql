-- Every workload has tables t1, t2, ... of this one shape, so that one check fits all.
-- Where the key is random, it is one more column at the end.
CREATE FUNCTION key_of(n bigint) RETURNS {keyType} LANGUAGE sql IMMUTABLE AS $$ SELECT {keyOfN} $$;
CREATE FUNCTION note(n bigint) RETURNS {noteType} LANGUAGE sql IMMUTABLE AS $$ SELECT {note} $$;

CREATE FUNCTION orders(first bigint, last bigint)
RETURNS TABLE (id bigint, customer int, status text, total numeric(12,2), weight float8, paid boolean,
               placed timestamp, due date, reference text, note {noteType}{moreColumns})
LANGUAGE sql STABLE AS $$
  SELECT n, (n * 31337 % 250000)::int, 'open', n % 50021 / 100.0, sqrt(n), n % 3 = 0,
         timestamp '2025-06-01' + n * interval '0.75 s', date '2025-06-01' + (n % 400)::int,
         md5('r' || n), note(n){moreValues}
  FROM generate_series(first, last) n
$$;

DO $$ BEGIN
  FOR t IN 1..{tables} LOOP
    EXECUTE format('CREATE TABLE t%s (id bigint, customer int, status text, total numeric(12,2),
                      weight float8, paid boolean, placed timestamp, due date, reference text, note {noteType}{moreColumns})
                    WITH (autovacuum_enabled = false)', t);
    EXECUTE format('ALTER TABLE t%s REPLICA IDENTITY {identity}', t);
    EXECUTE format('INSERT INTO t%s SELECT * FROM orders(1, {rows})', t);
    EXECUTE format('ALTER TABLE t%s ADD PRIMARY KEY ({key})', t);
  END LOOP;
END $$;
