CREATE TABLE orders AS SELECT * FROM orders_file;

CREATE TABLE items AS SELECT * FROM items_file;

CREATE TABLE events AS
SELECT *, 'orders' AS origin FROM orders UNION ALL BY NAME SELECT *, 'items' AS origin FROM items;

CREATE TABLE counts AS
SELECT origin, order_status, count(*) AS events, sum(price) AS total FROM events GROUP BY ALL;

COPY counts TO 'out/counts.csv';
