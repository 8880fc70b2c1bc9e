CREATE TABLE sales AS SELECT * FROM sales_file;

CREATE TABLE towns AS SELECT * FROM towns_file;

CREATE TABLE totals AS
SELECT town, sum(amount) AS sold, max(amount) AS largest, count(sold_at) AS sales
FROM towns LEFT JOIN sales USING (town) GROUP BY town;

COPY totals TO 'out/totals.csv';
