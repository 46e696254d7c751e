-- @parameter currency = main: the one currency that is counted; `main` is the one with the most orders

-- The report has cached the columns of `whole_orders` that it needs, as `placed`.

-- An order may be split over two files. The same line in two files means that exports overlap, and would count twice.
CACHE TABLE overlap AS
SELECT string(raise_error(concat('order ', order_id, ' is in more than one file, and would count twice: ', one, ' and ', other))) AS fault
FROM (SELECT order_id, min(source_file) AS one, max(source_file) AS other
      FROM order_lines LEFT SEMI JOIN (SELECT order_id FROM placed WHERE is_in_several_files) AS split USING (order_id)
      GROUP BY order_id, product, amount
      HAVING min(source_file) <> max(source_file)
      ORDER BY order_id
      LIMIT 1) AS repeated;

CACHE TABLE currencies AS
SELECT currency AS counted_currency
FROM placed
WHERE exclusion IS NULL AND currency IS NOT NULL
GROUP BY currency
ORDER BY count(*) DESC, currency
LIMIT 1;

-- Amounts in different currencies are never added. `reason` says why an order of `placed` is left out.
CREATE TEMPORARY VIEW judged AS
SELECT *, coalesce(exclusion, CASE WHEN day IS NULL THEN 'no date'
                                   WHEN currency <> counted_currency THEN 'another currency' END) AS reason
FROM placed
CROSS JOIN (SELECT if('${currency}' = 'main', min(counted_currency), upper('${currency}')) AS counted_currency FROM currencies) AS chosen;
