SET VARIABLE columns = {
    order_id: 'VARCHAR',
    order_item_id: 'BIGINT',
    product_id: 'VARCHAR',
    seller_id: 'VARCHAR',
    shipping_limit_date: 'TIMESTAMP',
    price: 'DECIMAL(18,2)',
    freight_value: 'DECIMAL(18,2)'
};
