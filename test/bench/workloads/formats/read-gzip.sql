CREATE TABLE items AS
FROM read_csv('in/items.csv.gz', auto_detect = false, header = true, columns = getvariable('columns'));
