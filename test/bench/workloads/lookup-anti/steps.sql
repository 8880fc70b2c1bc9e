CREATE TABLE orders AS SELECT * FROM orders_file;

CREATE TABLE items AS SELECT * FROM items_file;

CREATE TABLE empty_orders AS
SELECT order_id, customer_id, order_status FROM orders ANTI JOIN items USING (order_id);

COPY empty_orders TO 'out/empty_orders.csv';
