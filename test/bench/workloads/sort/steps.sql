CREATE TABLE items AS SELECT * FROM items_file;

COPY (SELECT * FROM items ORDER BY order_id, order_item_id DESC) TO 'out/sorted.csv';
