CREATE TABLE items AS SELECT * FROM items_file;

CREATE TABLE one_per_order AS SELECT DISTINCT ON (order_id) * FROM items;

-- Either side may keep any of an order's items. These columns are the same in all of them.
COPY (SELECT order_id, shipping_limit_date FROM one_per_order) TO 'out/limits.csv';
