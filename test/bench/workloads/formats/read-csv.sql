CREATE TABLE items AS
FROM read_csv('in/items.csv', auto_detect = false, header = true, columns = getvariable('columns'));
