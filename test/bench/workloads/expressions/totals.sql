CREATE TABLE totals AS
SELECT month, weekend, vowels, sum(net) AS net, sum(tax) AS tax, max(label) AS label, max(due) AS due FROM priced GROUP BY ALL;

COPY totals TO 'out/totals.csv';
