CREATE TABLE customer AS
SELECT c_custkey, c_mktsegment FROM customer_file WHERE c_mktsegment = 'BUILDING';

CREATE TABLE purchases AS
SELECT o_orderkey, o_custkey, o_orderdate, o_shippriority FROM purchases_file WHERE o_orderdate < DATE '1995-03-15';

CREATE TABLE lineitem AS
SELECT l_orderkey, l_extendedprice, l_discount, l_shipdate FROM lineitem_file WHERE l_shipdate > DATE '1995-03-15';

CREATE TABLE building AS SELECT * FROM purchases SEMI JOIN customer ON o_custkey = c_custkey;

CREATE TABLE totals AS
SELECT o_orderkey, o_orderdate, o_shippriority, sum(l_extendedprice * (1 - l_discount)) AS revenue
FROM building JOIN lineitem ON o_orderkey = l_orderkey GROUP BY ALL;

COPY (SELECT * FROM totals ORDER BY revenue DESC, o_orderdate LIMIT 10) TO 'out/totals.csv';
