-- Each paragraph is one transaction, and holds something that the connector's source gets wrong.
INSERT INTO typed VALUES
  (1, 'Infinity', '{{1,2},{3,NULL}}', 'infinity', '1 mon -2 days', '\x00ff', 'gut 🙂', (1, 'a,"b'), '-0', NULL),
  (2, 'NaN', '[0:1]={1,2}', '0044-03-15 12:00+00 BC', NULL, '', NULL, NULL, 'NaN', '');
UPDATE typed SET id = 3 WHERE id = 2;

INSERT INTO toasted SELECT 1, array_agg(i), 0 FROM generate_series(1, 5000) i;

UPDATE toasted SET n = 1;

INSERT INTO "Größe ""x""" VALUES ('é', 1), ('é', 1), (NULL, 2);
UPDATE "Größe ""x""" SET "ü" = 'ß' WHERE n = 2;
DELETE FROM "Größe ""x""" WHERE ctid = '(0,1)';

SELECT pg_logical_emit_message(false, 'früh', '\x00ff'::bytea);

INSERT INTO a VALUES (1);
INSERT INTO b VALUES (1, 'b');
TRUNCATE a, b;
SELECT pg_logical_emit_message(true, 'spät', 'inside');

INSERT INTO a VALUES (2);
INSERT INTO b VALUES (2, 'b');
ALTER TABLE a RENAME TO c;
ALTER TABLE b RENAME TO a;
ALTER TABLE c RENAME TO b;
INSERT INTO a VALUES (3, 'was b');
INSERT INTO b VALUES (3);
DELETE FROM b WHERE id = 2;

ALTER TABLE typed ADD later int;
INSERT INTO typed (id) VALUES (4);
ALTER TABLE typed ALTER later SET DEFAULT 7;
