\set account random(1, :rows)
\set branch random(1, 10)
\set delta random(1, 50)
BEGIN;
UPDATE t1 SET total = total + :delta WHERE id = :account;
UPDATE t2 SET total = total + :delta WHERE id = :branch * 10;
UPDATE t3 SET total = total + :delta WHERE id = :branch;
INSERT INTO t4 (id, total, placed) VALUES (:rows + txid_current(), :delta, localtimestamp);
END;
