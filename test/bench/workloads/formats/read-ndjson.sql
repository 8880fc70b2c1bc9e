CREATE TABLE items AS
FROM read_ndjson('in/items.ndjson', columns = getvariable('columns'));
