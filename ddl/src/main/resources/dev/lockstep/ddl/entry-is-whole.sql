-- Whether the publication's entry r has no column list, and no row filter but one that Lockstep gave it.
(to_jsonb(r) ->> 'prattrs' IS NULL AND (to_jsonb(r) ->> 'prqual' IS NULL
  OR (strpos(obj_description(r.prpubid, 'pg_publication'), 'filter ' || r.prrelid || ' ' || r.oid || ' ') > 0) IS TRUE))
