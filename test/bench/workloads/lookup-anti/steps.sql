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

CREATE TABLE empty_orders AS
SELECT order_id, customer_id, order_status FROM orders ANTI JOIN items USING (order_id);

COPY empty_orders TO 'out/empty_orders.csv';
