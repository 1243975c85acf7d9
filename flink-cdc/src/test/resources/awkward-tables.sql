CREATE TYPE mood AS ENUM ('ok', 'gut 🙂');
CREATE TYPE pair AS (a int, b text);
CREATE TABLE typed (id int PRIMARY KEY, n numeric, grid int[], at timestamptz, span interval,
                    raw bytea, m mood, p pair, f float8, note text DEFAULT 'none');
CREATE TABLE toasted (id int PRIMARY KEY, big int[], n int);
ALTER TABLE toasted ALTER big SET STORAGE EXTERNAL;
CREATE TABLE "Größe ""x""" ("ü" text, n int);
ALTER TABLE "Größe ""x""" REPLICA IDENTITY FULL;
CREATE TABLE a (id int PRIMARY KEY);
CREATE TABLE b (id int PRIMARY KEY, more text);
