CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL, terms text);

CREATE TABLE invoices (
  id bigint PRIMARY KEY,
  customer_id int NOT NULL REFERENCES customers ON UPDATE CASCADE,
  amount numeric(10,2) NOT NULL,
  due date NOT NULL,
  paid_at timestamptz
);

-- Rows for the connector's snapshot. Harbour's terms are long enough to be stored outside their row.
INSERT INTO customers VALUES
  (1, 'Harbour', (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 80) n)),
  (2, 'Mill', NULL);
INSERT INTO invoices VALUES (10, 1, 120.50, '2030-01-31', NULL), (11, 1, 30.00, '2030-02-28', NULL);
