INSERT INTO invoices VALUES (12, 2, 75.25, '2030-03-31', NULL);
UPDATE invoices SET paid_at = '2030-01-15 09:30:00+00' WHERE id = 10;
UPDATE customers SET name = 'Harbour & Sons' WHERE id = 1;
UPDATE customers SET id = 3 WHERE id = 1;
DELETE FROM invoices WHERE id = 12;
