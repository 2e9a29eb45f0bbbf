-- The 22 questions of the TPC-H benchmark of the Transaction Processing Performance Council,
-- with parameters that suit the small data of tpch_test.go. A LIMIT's order ends in a key,
-- so that the answer is defined. This is a test of answers, and gives no TPC-H result.

-- 1. Totals and averages of shipped lines, by return flag and status.
SELECT l_returnflag, l_linestatus, sum(l_quantity) AS quantity, sum(l_extendedprice) AS list_price,
  sum(l_extendedprice * (1 - l_discount)) AS discounted, sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS charged,
  avg(l_quantity) AS mean_quantity, avg(l_extendedprice) AS mean_price, avg(l_discount) AS mean_discount, count(*) AS lines
FROM lineitem WHERE l_shipdate <= date '1996-12-01' - interval '90 days'
GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus;

-- 2. The cheapest supplier in a region of each part of one size and metal.
SELECT s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
FROM part, supplier, partsupp, nation, region
WHERE ps_partkey = p_partkey AND ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey
  AND r_name = 'EUROPE' AND p_size = 5 AND p_type LIKE '%BRASS'
  AND ps_supplycost = (
    SELECT min(ps_supplycost) FROM partsupp, supplier, nation, region
    WHERE ps_partkey = p_partkey AND ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey AND r_name = 'EUROPE')
ORDER BY s_acctbal DESC, n_name, s_name, p_partkey, s_suppkey LIMIT 5;

-- 3. The most valuable orders of a segment that had not shipped by a date.
SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)) AS revenue, o_orderdate, o_shippriority
FROM customer, orders, lineitem
WHERE o_custkey = c_custkey AND l_orderkey = o_orderkey AND c_mktsegment = 'BUILDING'
  AND o_orderdate < date '1995-09-15' AND l_shipdate > date '1995-09-15'
GROUP BY l_orderkey, o_orderdate, o_shippriority ORDER BY revenue DESC, o_orderdate, l_orderkey LIMIT 10;

-- 4. A quarter's orders with a late line, by priority.
SELECT o_orderpriority, count(*) AS late_orders FROM orders
WHERE o_orderdate >= date '1995-07-01' AND o_orderdate < date '1995-07-01' + interval '3 months'
  AND EXISTS (SELECT * FROM lineitem WHERE l_orderkey = o_orderkey AND l_receiptdate > l_commitdate)
GROUP BY o_orderpriority ORDER BY o_orderpriority;

-- 5. A year's revenue where customer and supplier share a nation, in one region.
SELECT n_name, sum(l_extendedprice * (1 - l_discount)) AS revenue
FROM customer, orders, lineitem, supplier, nation, region
WHERE o_custkey = c_custkey AND l_orderkey = o_orderkey AND l_suppkey = s_suppkey AND c_nationkey = s_nationkey
  AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey AND r_name = 'EUROPE'
  AND o_orderdate >= date '1995-01-01' AND o_orderdate < date '1995-01-01' + interval '1 year'
GROUP BY n_name ORDER BY revenue DESC;

-- 6. What a band of discounts on small quantities cost in a year.
SELECT sum(l_extendedprice * l_discount) AS forgone FROM lineitem
WHERE l_shipdate >= date '1995-01-01' AND l_shipdate < date '1995-01-01' + interval '1 year'
  AND l_discount BETWEEN 0.05 - 0.01 AND 0.05 + 0.01 AND l_quantity < 25;

-- 7. Trade between two nations, by direction and year.
SELECT seller, buyer, shipped_in, sum(volume) AS revenue FROM (
  SELECT sn.n_name AS seller, cn.n_name AS buyer, extract(year FROM l_shipdate) AS shipped_in, l_extendedprice * (1 - l_discount) AS volume
  FROM supplier, lineitem, orders, customer, nation sn, nation cn
  WHERE l_suppkey = s_suppkey AND l_orderkey = o_orderkey AND o_custkey = c_custkey AND s_nationkey = sn.n_nationkey AND c_nationkey = cn.n_nationkey
    AND (sn.n_name = 'FRANCE' AND cn.n_name = 'GERMANY' OR sn.n_name = 'GERMANY' AND cn.n_name = 'FRANCE')
    AND l_shipdate BETWEEN date '1995-01-01' AND date '1996-12-31') trade
GROUP BY seller, buyer, shipped_in ORDER BY seller, buyer, shipped_in;

-- 8. One nation's share of a region's market for a type of part, by year.
SELECT ordered_in, sum(CASE WHEN seller = 'FRANCE' THEN volume ELSE 0 END) / sum(volume) AS share FROM (
  SELECT extract(year FROM o_orderdate) AS ordered_in, l_extendedprice * (1 - l_discount) AS volume, sn.n_name AS seller
  FROM part, supplier, lineitem, orders, customer, nation cn, nation sn, region
  WHERE l_partkey = p_partkey AND l_suppkey = s_suppkey AND l_orderkey = o_orderkey AND o_custkey = c_custkey
    AND c_nationkey = cn.n_nationkey AND cn.n_regionkey = r_regionkey AND r_name = 'EUROPE' AND s_nationkey = sn.n_nationkey
    AND o_orderdate BETWEEN date '1995-01-01' AND date '1996-12-31' AND p_type = 'ECONOMY PLATED STEEL') market
GROUP BY ordered_in ORDER BY ordered_in;

-- 9. Profit on the parts of one colour, by the supplier's nation and year.
SELECT seller, ordered_in, sum(margin) AS profit FROM (
  SELECT n_name AS seller, extract(year FROM o_orderdate) AS ordered_in, l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity AS margin
  FROM part, supplier, lineitem, partsupp, orders, nation
  WHERE l_suppkey = s_suppkey AND l_suppkey = ps_suppkey AND l_partkey = ps_partkey AND l_partkey = p_partkey
    AND l_orderkey = o_orderkey AND s_nationkey = n_nationkey AND p_name LIKE '%green%') sales
GROUP BY seller, ordered_in ORDER BY seller, ordered_in DESC;

-- 10. The customers who returned the most of a quarter's orders.
SELECT c_custkey, c_name, sum(l_extendedprice * (1 - l_discount)) AS lost, c_acctbal, n_name, c_address, c_phone, c_comment
FROM customer, orders, lineitem, nation
WHERE o_custkey = c_custkey AND l_orderkey = o_orderkey AND c_nationkey = n_nationkey AND l_returnflag = 'R'
  AND o_orderdate >= date '1995-10-01' AND o_orderdate < date '1995-10-01' + interval '3 months'
GROUP BY c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment ORDER BY lost DESC, c_custkey LIMIT 8;

-- 11. The parts that make up a large share of the value of a nation's stock.
SELECT ps_partkey, sum(ps_supplycost * ps_availqty) AS worth FROM partsupp, supplier, nation
WHERE ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_name = 'GERMANY'
GROUP BY ps_partkey HAVING sum(ps_supplycost * ps_availqty) > (
  SELECT sum(ps_supplycost * ps_availqty) * 0.02 FROM partsupp, supplier, nation
  WHERE ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_name = 'GERMANY')
ORDER BY worth DESC;

-- 12. Lines that shipped in time and arrived late, by mode and urgency.
SELECT l_shipmode,
  sum(CASE WHEN o_orderpriority = '1-URGENT' OR o_orderpriority = '2-HIGH' THEN 1 ELSE 0 END) AS urgent,
  sum(CASE WHEN o_orderpriority <> '1-URGENT' AND o_orderpriority <> '2-HIGH' THEN 1 ELSE 0 END) AS ordinary
FROM orders, lineitem
WHERE l_orderkey = o_orderkey AND l_shipmode IN ('MAIL', 'SHIP') AND l_shipdate < l_commitdate AND l_commitdate < l_receiptdate
  AND l_receiptdate >= date '1996-01-01' AND l_receiptdate < date '1996-01-01' + interval '1 year'
GROUP BY l_shipmode ORDER BY l_shipmode;

-- 13. How many customers have each number of orders, none included.
SELECT placed, count(*) AS customers FROM (
  SELECT c_custkey, count(o_orderkey) FROM customer LEFT OUTER JOIN orders ON o_custkey = c_custkey AND o_comment NOT LIKE '%special%requests%'
  GROUP BY c_custkey) per_customer (customer, placed)
GROUP BY placed ORDER BY customers DESC, placed DESC;

-- 14. The percentage of a month's revenue that came from promoted parts.
SELECT 100.00 * sum(CASE WHEN p_type LIKE 'PROMO%' THEN l_extendedprice * (1 - l_discount) ELSE 0 END)
  / sum(l_extendedprice * (1 - l_discount)) AS promoted
FROM lineitem, part
WHERE l_partkey = p_partkey AND l_shipdate >= date '1995-09-01' AND l_shipdate < date '1995-09-01' + interval '1 month';

-- 15. The suppliers with a quarter's highest revenue.
WITH earned (supplier, revenue) AS (
  SELECT l_suppkey, sum(l_extendedprice * (1 - l_discount)) FROM lineitem
  WHERE l_shipdate >= date '1996-01-01' AND l_shipdate < date '1996-01-01' + interval '3 months' GROUP BY l_suppkey)
SELECT s_suppkey, s_name, s_address, s_phone, revenue FROM supplier, earned
WHERE s_suppkey = earned.supplier AND revenue = (SELECT max(revenue) FROM earned) ORDER BY s_suppkey;

-- 16. How many suppliers without complaints offer each sort of part.
SELECT p_brand, p_type, p_size, count(DISTINCT ps_suppkey) AS suppliers FROM partsupp, part
WHERE ps_partkey = p_partkey AND p_brand <> 'Brand#34' AND p_type NOT LIKE 'PROMO POLISHED%' AND p_size IN (1, 3, 5, 7, 9, 11, 13, 15)
  AND ps_suppkey NOT IN (SELECT s_suppkey FROM supplier WHERE s_comment LIKE '%Customer%Complaints%')
GROUP BY p_brand, p_type, p_size ORDER BY suppliers DESC, p_brand, p_type, p_size;

-- 17. Yearly revenue from lines of less than a fifth of their part's usual quantity.
SELECT sum(l_extendedprice) / 7.0 AS yearly FROM lineitem, part
WHERE l_partkey = p_partkey AND p_brand = 'Brand#23' AND p_container = 'MED BOX'
  AND l_quantity < (SELECT 0.2 * avg(l_quantity) FROM lineitem WHERE l_partkey = p_partkey);

-- 18. The dearest of the orders with a very large quantity.
SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity) AS quantity FROM customer, orders, lineitem
WHERE o_custkey = c_custkey AND l_orderkey = o_orderkey
  AND o_orderkey IN (SELECT l_orderkey FROM lineitem GROUP BY l_orderkey HAVING sum(l_quantity) > 130)
GROUP BY c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice ORDER BY o_totalprice DESC, o_orderdate, o_orderkey LIMIT 10;

-- 19. Revenue from three classes of part that were flown and handed over in person.
SELECT sum(l_extendedprice * (1 - l_discount)) AS revenue FROM lineitem, part
WHERE l_partkey = p_partkey AND l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON'
    AND p_brand = 'Brand#12' AND p_container IN ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG') AND p_size BETWEEN 1 AND 5 AND l_quantity BETWEEN 1 AND 1 + 10
  OR l_partkey = p_partkey AND l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON'
    AND p_brand = 'Brand#23' AND p_container IN ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK') AND p_size BETWEEN 1 AND 10 AND l_quantity BETWEEN 12 AND 12 + 10
  OR l_partkey = p_partkey AND l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON'
    AND p_brand = 'Brand#34' AND p_container IN ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG') AND p_size BETWEEN 1 AND 15 AND l_quantity BETWEEN 25 AND 25 + 10;

-- 20. A nation's suppliers who stock more than half a year's shipments of some part.
SELECT s_name, s_address FROM supplier, nation
WHERE s_nationkey = n_nationkey AND n_name = 'FRANCE' AND s_suppkey IN (
  SELECT ps_suppkey FROM partsupp
  WHERE ps_partkey IN (SELECT p_partkey FROM part WHERE p_name LIKE 'forest%') AND ps_availqty > (
    SELECT 0.5 * sum(l_quantity) FROM lineitem
    WHERE l_partkey = ps_partkey AND l_suppkey = ps_suppkey AND l_shipdate >= date '1995-01-01' AND l_shipdate < date '1995-01-01' + interval '1 year'))
ORDER BY s_name;

-- 21. A nation's suppliers who alone were late in a finished order with several suppliers.
SELECT s_name, count(*) AS delays FROM supplier, lineitem late, orders, nation
WHERE late.l_suppkey = s_suppkey AND late.l_orderkey = o_orderkey AND s_nationkey = n_nationkey AND n_name = 'GERMANY'
  AND o_orderstatus = 'F' AND late.l_receiptdate > late.l_commitdate
  AND EXISTS (SELECT * FROM lineitem other WHERE other.l_orderkey = late.l_orderkey AND other.l_suppkey <> late.l_suppkey)
  AND NOT EXISTS (SELECT * FROM lineitem other
    WHERE other.l_orderkey = late.l_orderkey AND other.l_suppkey <> late.l_suppkey AND other.l_receiptdate > other.l_commitdate)
GROUP BY s_name ORDER BY delays DESC, s_name LIMIT 3;

-- 22. Customers with a high balance and no orders, by dialling code.
SELECT code, count(*) AS customers, sum(c_acctbal) AS balance FROM (
  SELECT substring(c_phone FROM 1 FOR 2) AS code, c_acctbal FROM customer
  WHERE substring(c_phone FROM 1 FOR 2) IN ('10', '11', '13')
    AND c_acctbal > (SELECT avg(c_acctbal) FROM customer WHERE c_acctbal > 0.00 AND substring(c_phone FROM 1 FOR 2) IN ('10', '11', '13'))
    AND NOT EXISTS (SELECT * FROM orders WHERE o_custkey = c_custkey)) idle
GROUP BY code ORDER BY code;
