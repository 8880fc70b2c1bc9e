CREATE TABLE tags AS SELECT * FROM tags_file;

CREATE TABLE products AS SELECT * FROM products_file;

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

COPY (SELECT * FROM totals ORDER BY tag) TO 'out/totals.csv';
