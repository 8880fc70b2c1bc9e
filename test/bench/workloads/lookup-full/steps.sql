CREATE TABLE orders AS SELECT * FROM orders_file
WHERE order_status != 'canceled';

CREATE TABLE items AS SELECT * FROM items_file;

CREATE TABLE pairs AS
SELECT order_id, order_status, order_item_id, price FROM orders FULL JOIN items USING (order_id);

COPY pairs TO 'out/pairs.csv';
