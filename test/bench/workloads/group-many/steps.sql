CREATE TABLE payments AS SELECT * FROM payments_file;

CREATE TABLE totals AS
SELECT account, count(*) AS payments, sum(amount) AS total, max(amount) AS largest FROM payments GROUP BY account;

COPY totals TO 'out/totals.csv';
