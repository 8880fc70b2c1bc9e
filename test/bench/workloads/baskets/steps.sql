CREATE TABLE orders AS SELECT * FROM orders_file;

CREATE TABLE items AS SELECT * FROM items_file;

CREATE TABLE baskets AS
SELECT order_id, basket FROM orders JOIN (
    SELECT order_id, string_agg(price::STRING, ' ') AS basket FROM items GROUP BY order_id
) USING (order_id);

CREATE TABLE totals AS SELECT order_id, basket_score(basket) AS score FROM baskets;

COPY totals TO 'out/totals.csv';
