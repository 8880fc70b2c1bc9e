CREATE TABLE items AS SELECT * FROM items_file;

CREATE TABLE totals AS
SELECT (freight_value * 100)::BIGINT % 100 AS band,
    count(*) AS items, sum(price + freight_value) AS total, max(price) AS dearest
FROM items GROUP BY band;

COPY totals TO 'out/totals.csv';
