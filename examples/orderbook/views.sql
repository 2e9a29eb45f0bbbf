-- A tombstone with the key {"instrument":...} clears a book, and one with {"instrument":...,"side":...} a side of it.
CREATE TABLE levels (
  instrument text,
  side text,
  price numeric(12,2),
  size bigint NOT NULL,
  PRIMARY KEY (instrument, side, price)
) WITH (delete_prefix = true);

CREATE MATERIALIZED VIEW best AS
  SELECT instrument,
         max(price) FILTER (WHERE side = 'bid') AS bid,
         min(price) FILTER (WHERE side = 'ask') AS ask
  FROM levels
  GROUP BY instrument;

CREATE MATERIALIZED VIEW depth AS
  SELECT instrument, side, count(*) AS levels, sum(size) AS size
  FROM levels
  GROUP BY instrument, side;
