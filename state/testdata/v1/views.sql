-- The views of the checkpoint beside this file, which every later release must open.

CREATE TABLE items (
  id int PRIMARY KEY, shelf int, price numeric(10,2), weight float8, label text, sold boolean, added timestamptz,
  made date, shelf_life interval, code uuid, details jsonb, sizes int[], picture bytea
);
CREATE TABLE shelves (id int PRIMARY KEY, parent int, name text, divisor int);
CREATE TABLE sales (item int, amount bigint);

CREATE MATERIALIZED VIEW every_type AS SELECT * FROM items WHERE id <= 3;

CREATE MATERIALIZED VIEW totals AS
  SELECT shelf, count(*) AS items, sum(price) AS price, avg(weight) AS weight, count(DISTINCT made) AS days FROM items GROUP BY shelf;

CREATE MATERIALIZED VIEW extremes AS
  SELECT min(price) AS cheapest, max(price) AS dearest, min(label) AS first, max(added) AS latest, max(shelf_life) AS longest FROM items;

CREATE MATERIALIZED VIEW heaviest AS SELECT id, weight FROM items ORDER BY weight DESC, id LIMIT 3;

CREATE MATERIALIZED VIEW neighbours AS SELECT id, lag(id) OVER (PARTITION BY shelf ORDER BY price) AS cheaper FROM items WHERE id <= 8;

CREATE MATERIALIZED VIEW takings AS
  SELECT shelves.name, sum(amount) AS amount, max(amount) AS largest
  FROM sales JOIN items ON items.id = sales.item LEFT JOIN shelves ON shelves.id = items.shelf GROUP BY shelves.name;

CREATE MATERIALIZED VIEW within AS
  WITH RECURSIVE up (shelf, ancestor) AS (
    SELECT id, parent FROM shelves WHERE parent IS NOT NULL
    UNION SELECT up.shelf, shelves.parent FROM up JOIN shelves ON shelves.id = up.ancestor WHERE shelves.parent IS NOT NULL)
  SELECT shelf, array_agg(ancestor ORDER BY ancestor) AS ancestors FROM up GROUP BY shelf;

CREATE MATERIALIZED VIEW recent AS
  SELECT shelf, count(*) AS items FROM items WHERE added <= now() AND added > now() - interval '20 minutes' GROUP BY shelf;

CREATE MATERIALIZED VIEW held AS SELECT id, name, 12 / divisor AS share FROM shelves;
