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

CREATE TABLE one_per_order AS SELECT DISTINCT ON (order_id) * FROM items;

-- Either side may keep any of an order's items. These columns are the same in all of them.
COPY (SELECT order_id, shipping_limit_date FROM one_per_order) TO 'out/limits.csv';
