CREATE TABLE shops (id int PRIMARY KEY, name text, region text);
CREATE TABLE products (id int PRIMARY KEY, name text, price numeric(10,2));
CREATE TABLE orders (id bigint PRIMARY KEY, shop_id int, product_id int, quantity int);

-- A building block: it is not published.
CREATE VIEW sales AS
  SELECT o.shop_id, p.name AS product, o.quantity, o.quantity * p.price AS total
  FROM orders o JOIN products p ON p.id = o.product_id;

CREATE MATERIALIZED VIEW revenue_by_region AS
  SELECT s.region, count(*) AS orders, sum(total) AS revenue, max(total) AS largest
  FROM sales JOIN shops s ON s.id = sales.shop_id
  GROUP BY s.region;

CREATE MATERIALIZED VIEW sales_by_product AS
  SELECT product, sum(quantity) AS units, sum(total) AS revenue
  FROM sales
  GROUP BY product;
