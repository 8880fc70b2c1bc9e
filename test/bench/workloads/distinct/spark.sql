CREATE TABLE items AS SELECT * FROM items_file;

CREATE TABLE one_per_order AS
SELECT order_id,
    first(order_item_id) AS order_item_id,
    first(product_id) AS product_id,
    first(seller_id) AS seller_id,
    first(shipping_limit_date) AS shipping_limit_date,
    first(price) AS price,
    first(freight_value) AS freight_value
FROM items GROUP BY order_id;

-- Either side may keep any of an order's items. These columns are the same in all of them.
COPY (SELECT order_id, shipping_limit_date FROM one_per_order) TO 'out/limits.csv';
