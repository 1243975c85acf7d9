-- A row with the highest id ends the changes of each table, so that a lake's metadata shows the end.
DO $$ BEGIN
  FOR t IN 1..{tables} LOOP
    EXECUTE format('INSERT INTO t%s SELECT * FROM orders({last}, {last})', t);
  END LOOP;
END $$;
