CREATE TABLE shipments AS SELECT * FROM shipments_file;
