CREATE TABLE orders AS
FROM read_csv('in/orders.csv', auto_detect = false, header = true, columns = {
    order_id: 'VARCHAR',
    customer_id: 'VARCHAR',
    order_status: 'VARCHAR',
    order_purchase_timestamp: 'TIMESTAMP',
    order_approved_at: 'TIMESTAMP',
    order_delivered_carrier_date: 'TIMESTAMP',
    order_delivered_customer_date: 'TIMESTAMP',
    order_estimated_delivery_date: 'TIMESTAMP'
});

CREATE TABLE items AS
FROM read_csv('in/items.csv', auto_detect = false, header = true, columns = {
    order_id: 'VARCHAR',
    order_item_id: 'BIGINT',
    product_id: 'VARCHAR',
    seller_id: 'VARCHAR',
    shipping_limit_date: 'TIMESTAMP',
    price: 'DECIMAL(18,2)',
    freight_value: 'DECIMAL(18,2)'
});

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

COPY totals TO 'out/totals.csv';
