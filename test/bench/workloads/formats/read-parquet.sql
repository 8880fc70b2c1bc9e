CREATE TABLE items AS
FROM 'in/items.parquet';
