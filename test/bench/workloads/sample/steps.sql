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

CREATE TABLE drawn AS FROM items USING SAMPLE reservoir(10%) REPEATABLE (1);

-- Each side draws other rows, so only their number can be compared.
CREATE TABLE size AS SELECT count(*) AS items FROM drawn;

COPY size TO 'out/size.csv';
