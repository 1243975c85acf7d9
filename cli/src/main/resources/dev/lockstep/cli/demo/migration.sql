ALTER TABLE transfers RENAME COLUMN amount TO cents;
ALTER TABLE transfers ADD COLUMN currency text DEFAULT 'EUR';
ALTER TABLE savings ALTER COLUMN balance TYPE bigint;
