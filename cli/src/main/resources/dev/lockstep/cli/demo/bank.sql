CREATE TABLE checking (id int PRIMARY KEY, balance int NOT NULL);
CREATE TABLE savings (id int PRIMARY KEY, balance int NOT NULL);
CREATE TABLE transfers (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  payer int NOT NULL,
  payee int NOT NULL,
  amount int NOT NULL,
  made_at timestamptz NOT NULL DEFAULT now());
INSERT INTO checking SELECT id, 750 FROM generate_series(1, 1000) id;
INSERT INTO savings SELECT id, 250 FROM generate_series(1, 1000) id;

CREATE PROCEDURE transfer(payer int, payee int, amount int) LANGUAGE plpgsql AS $$
BEGIN
  UPDATE checking SET balance = balance - amount WHERE id = payer;
  UPDATE savings SET balance = balance + amount WHERE id = payee;
  INSERT INTO transfers VALUES (DEFAULT, payer, payee, amount);
END $$;
