CREATE TABLE orders AS SELECT * FROM orders_file;

CREATE TABLE items AS SELECT * FROM items_file;

CREATE TABLE pairs AS
SELECT order_id, order_item_id, price, customer_id, order_status FROM items JOIN orders USING (order_id);

COPY pairs TO 'out/pairs.csv';
