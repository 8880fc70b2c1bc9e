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

CREATE TABLE running AS
SELECT seller_id, row_number() OVER sales AS sale, lag(price) OVER sales AS previous, sum(price) OVER sales AS so_far
FROM items
WINDOW sales AS (
    PARTITION BY seller_id ORDER BY shipping_limit_date, order_id, order_item_id ROWS UNBOUNDED PRECEDING
);

COPY running TO 'out/running.csv';
