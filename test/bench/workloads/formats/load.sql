CREATE TABLE items AS SELECT * FROM items_file;
