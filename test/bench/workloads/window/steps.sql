CREATE TABLE items AS SELECT * FROM items_file;

CREATE TABLE running AS
SELECT seller_id, row_number() OVER sales AS sale, lag(price) OVER sales AS previous, sum(price) OVER sales AS so_far
FROM items
WINDOW sales AS (
    PARTITION BY seller_id ORDER BY shipping_limit_date, order_id, order_item_id ROWS UNBOUNDED PRECEDING
);

COPY running TO 'out/running.csv';
