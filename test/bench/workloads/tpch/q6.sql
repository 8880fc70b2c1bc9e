CREATE TABLE lineitem AS
SELECT l_quantity, l_extendedprice, l_discount, l_shipdate FROM lineitem_file
WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
    AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24;

CREATE TABLE totals AS SELECT sum(l_extendedprice * l_discount) AS revenue FROM lineitem;

COPY totals TO 'out/totals.csv';
