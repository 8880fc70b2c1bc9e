CREATE TABLE lineitem AS
SELECT l_quantity, l_extendedprice, l_discount, l_tax, l_returnflag, l_linestatus, l_shipdate
FROM lineitem_file WHERE l_shipdate <= DATE '1998-09-02';

CREATE TABLE totals AS
SELECT l_returnflag, l_linestatus, sum(l_quantity) AS sum_qty, sum(l_extendedprice) AS sum_base_price,
    round(sum(l_extendedprice * (1 - l_discount)), 2) AS sum_disc_price,
    round(sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)), 2) AS sum_charge,
    avg(l_quantity)::DECIMAL(18,2) AS avg_qty, avg(l_extendedprice)::DECIMAL(18,2) AS avg_price,
    avg(l_discount)::DECIMAL(18,2) AS avg_disc, count(*) AS count_order
FROM lineitem GROUP BY ALL;

COPY (SELECT * FROM totals ORDER BY l_returnflag, l_linestatus) TO 'out/totals.csv';
