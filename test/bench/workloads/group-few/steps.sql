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
SELECT (freight_value * 100)::BIGINT % 100 AS band,
    count(*) AS items, sum(price + freight_value) AS total, max(price) AS dearest
FROM items GROUP BY band;

COPY totals TO 'out/totals.csv';
