CREATE TABLE orders AS SELECT * FROM orders_file;

CREATE TABLE items AS SELECT * FROM items_file;

CREATE TABLE totals AS
SELECT order_id, order_purchase_timestamp,
    coalesce(total_value, 0)::DECIMAL(18,2) AS total_value,
    coalesce(min_price, 0) AS min_price,
    coalesce(max_price, 0) AS max_price,
    coalesce(item_count, 0) AS item_count
FROM orders LEFT JOIN (
    SELECT order_id, sum(price + freight_value) AS total_value,
        min(price) AS min_price, max(price) AS max_price, count(*) AS item_count
    FROM items GROUP BY order_id
) USING (order_id);

COPY totals TO 'out/totals.parquet' (COMPRESSION snappy);
