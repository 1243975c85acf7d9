-- For each of the users' triggers on some tables that would fire, a statement that turns it off and
-- one that turns it on again.
SELECT format('ALTER TABLE ONLY %s DISABLE TRIGGER %I', tgrelid::regclass, tgname),
  format('ALTER TABLE ONLY %s ENABLE %s TRIGGER %I', tgrelid::regclass,
    CASE tgenabled WHEN 'A' THEN 'ALWAYS' END, tgname)
FROM pg_trigger
WHERE tgrelid = ANY (?::oid[]) AND NOT tgisinternal AND tgenabled IN ('O', 'A')
  AND tgname <> 'lockstep_barrier'
