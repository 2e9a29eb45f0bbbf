CREATE TABLE transfers (id bigint, payer int NOT NULL, payee int NOT NULL, amount bigint);

-- These are amended and cancelled, on a topic that is compacted all the while.
CREATE TABLE pledges (id bigint PRIMARY KEY, payer int NOT NULL, payee int NOT NULL, amount bigint);

CREATE VIEW movements AS
  SELECT payer, payee, amount FROM transfers UNION ALL SELECT payer, payee, amount FROM pledges;

CREATE VIEW credits AS SELECT payee AS account, sum(amount) AS amount FROM movements GROUP BY payee;
CREATE VIEW debits AS SELECT payer AS account, sum(amount) AS amount FROM movements GROUP BY payer;

CREATE VIEW accounts AS
  SELECT account, coalesce(credits.amount, 0) - coalesce(debits.amount, 0) AS balance
  FROM credits FULL JOIN debits USING (account);

CREATE MATERIALIZED VIEW total WITH (partitions = 1) AS SELECT coalesce(sum(balance), 0) AS balance FROM accounts;
CREATE MATERIALIZED VIEW balances WITH (key = 'account', partitions = 1) AS SELECT * FROM accounts;
CREATE MATERIALIZED VIEW spread WITH (key = 'account', partitions = 3) AS SELECT * FROM accounts;
CREATE MATERIALIZED VIEW changes WITH (partitions = 3, envelope = 'diff') AS SELECT * FROM accounts;
CREATE MATERIALIZED VIEW receipts WITH (partitions = 3, envelope = 'append') AS SELECT id FROM transfers;
