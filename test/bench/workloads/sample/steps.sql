CREATE TABLE items AS SELECT * FROM items_file;

CREATE TABLE drawn AS FROM items USING SAMPLE reservoir(10%) REPEATABLE (1);

-- Each side draws other rows, so only their number can be compared.
CREATE TABLE size AS SELECT count(*) AS items FROM drawn;

COPY size TO 'out/size.csv';
