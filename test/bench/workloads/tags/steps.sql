CREATE TABLE tags AS
FROM read_csv('in/tags.csv', auto_detect = false, header = false, columns = {tag: 'VARCHAR'});

CREATE TABLE products AS
FROM read_csv('in/products.tsv', auto_detect = false, header = true, delim = '\t', quote = '', columns = {
    product_id: 'BIGINT',
    name: 'VARCHAR',
    category_tree: 'VARCHAR',
    price: 'DECIMAL(18,2)',
    specification: 'VARCHAR'
});

-- The macro tags_of comes with the criteria, in in/criteria.sql.
-- Lowering once lets the criteria that ignore case look for a substring first, as the others do.
CREATE TABLE tagged AS
SELECT unnest(tags_of(name, category_tree, price, specification, lowered)) AS tag, product_id, price
FROM (SELECT *, lower(specification) AS lowered FROM products);

CREATE TABLE totals AS
SELECT tag,
    coalesce(total_price, 0) AS total_price,
    coalesce(min_price, 0) AS min_price,
    coalesce(max_price, 0) AS max_price,
    coalesce(product_count, 0) AS product_count
FROM tags LEFT JOIN (
    SELECT tag, sum(price) AS total_price, min(price) AS min_price, max(price) AS max_price, count(*) AS product_count
    FROM tagged GROUP BY tag
) USING (tag);

COPY (FROM totals ORDER BY tag) TO 'out/totals.csv';
