-- The columns are those of postgres/schema.sql. Connect's schema in each message gives their encodings.
CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL, terms text)
  WITH (topic = 'pg.public.customers', envelope = 'debezium');

CREATE TABLE invoices (
  id bigint PRIMARY KEY,
  customer_id int NOT NULL,
  amount numeric(10,2) NOT NULL,
  due date NOT NULL,
  paid_at timestamptz
) WITH (topic = 'pg.public.invoices', envelope = 'debezium');

CREATE MATERIALIZED VIEW balances WITH (topic = 'billing.balances') AS
  SELECT c.id, c.name, length(c.terms) AS terms_length, unpaid.amount, unpaid.first_due
  FROM customers c
  LEFT JOIN (SELECT customer_id, sum(amount) AS amount, min(due) AS first_due
             FROM invoices WHERE paid_at IS NULL GROUP BY customer_id) unpaid ON unpaid.customer_id = c.id;

CREATE MATERIALIZED VIEW receipts WITH (topic = 'billing.receipts') AS
  SELECT paid_at::date AS day, count(*) AS invoices, sum(amount) AS amount
  FROM invoices
  WHERE paid_at IS NOT NULL
  GROUP BY paid_at::date;
