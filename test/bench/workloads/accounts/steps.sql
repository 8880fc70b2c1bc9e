CREATE TABLE payments AS SELECT * FROM payments_file;

CREATE TABLE accounts AS SELECT * FROM accounts_file;

CREATE TABLE totals AS
SELECT account, branch, coalesce(sum(amount), 0) AS paid, count(amount) AS payments
FROM accounts LEFT JOIN payments USING (account, branch) GROUP BY account, branch;

COPY totals TO 'out/totals.csv';
