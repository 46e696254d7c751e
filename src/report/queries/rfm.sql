-- @title Customer segments
-- @about Each customer scores 1 to 5 for recency, frequency and money, by where they rank among all customers.

-- @include shop
-- @require customer, ordered_at, amount

CACHE TABLE placed AS
SELECT order_id, customer, day, currency, amount, is_return, is_in_several_files, exclusion, weight FROM whole_orders;

-- @include revenue

-- Returns lower a customer's revenue. Someone with nothing but returns has no orders.
CACHE TABLE buyers AS
SELECT customer, max(if(is_return, NULL, day)) AS last_order, count_if(NOT is_return) AS orders, count(*) AS documents,
       CAST(sum(amount) AS DECIMAL(18, 2)) AS revenue
FROM judged
WHERE reason IS NULL AND customer IS NOT NULL
GROUP BY customer;

-- Equal customers score alike. Most order only once, so that is frequency 1, and 2 to 5 are quarters of the others.
-- So many tie at two orders that three would skip a score, so none is higher than the number of orders.
-- Recency is measured from the last order in the data, so the result does not depend on when it is run.
CACHE TABLE scored AS
SELECT *, CASE WHEN recency >= 4 AND frequency >= 4 AND money >= 4 THEN 'Champions'
               WHEN recency >= 3 AND frequency >= 3 THEN 'Loyal'
               WHEN recency >= 4 AND orders = 1 THEN 'New'
               WHEN recency >= 3 THEN 'Promising'
               WHEN frequency >= 4 AND money >= 4 THEN 'Cannot lose'
               WHEN frequency >= 2 OR money >= 4 THEN 'At risk'
               WHEN recency = 2 THEN 'Hibernating'
               ELSE 'Lost' END AS segment
FROM (SELECT customer, last_order, datediff(last_day, last_order) AS days_since, orders, revenue,
             5 - 5 * (rank() OVER (ORDER BY last_order DESC) - 1L) DIV everyone AS recency,
             if(orders = 1, 1, least(orders, 2 + 4 * (rank() OVER (ORDER BY orders) - 1L - once) DIV (everyone - once))) AS frequency,
             5 - 5 * (rank() OVER (ORDER BY revenue DESC) - 1L) DIV everyone AS money
      FROM buyers
      CROSS JOIN (SELECT count(*) AS everyone, count_if(orders = 1) AS once, max(last_order) AS last_day
                  FROM buyers WHERE orders > 0) AS whole
      WHERE orders > 0) AS ranked;

-- @result totals: At a glance
-- @chart figures
-- @percent champions_share_of_revenue
SELECT count(*) AS customers, count_if(segment = 'Champions') AS champions,
       round(try_divide(double(sum(if(segment = 'Champions', revenue, 0))), sum(revenue)), 4) AS champions_share_of_revenue,
       count_if(segment IN ('Cannot lose', 'At risk')) AS slipping_away
FROM scored;

-- @result segments: Customers and revenue by segment
-- @chart bar: customers, revenue by segment
-- @percent share_of_revenue
SELECT segment, count(*) AS customers, CAST(sum(revenue) AS DECIMAL(18, 2)) AS revenue,
       round(try_divide(double(sum(revenue)), sum(sum(revenue)) OVER ()), 4) AS share_of_revenue,
       round(avg(orders), 1) AS average_orders, round(avg(days_since), 1) AS average_days_since
FROM scored
GROUP BY segment
ORDER BY 3 DESC, segment;

-- @result scores: Customers by frequency and recency score
-- @chart heatmap: customers by frequency, recency
SELECT frequency, recency, coalesce(customers, 0) AS customers
FROM (SELECT id DIV 5 + 1 AS frequency, id % 5 + 1 AS recency FROM range(25)) AS cells
LEFT JOIN (SELECT frequency, recency, count(*) AS customers FROM scored GROUP BY 1, 2) AS counts USING (frequency, recency)
ORDER BY frequency DESC, recency;

-- @result customers: Every customer, by revenue
SELECT customer, segment, last_order, days_since, orders, revenue, recency, frequency, money
FROM scored
ORDER BY revenue DESC, customer;

-- @result left-out left-out: Orders that count for no customer
SELECT coalesce(reason, 'no customer') AS reason, sum(weight) AS orders
FROM judged
WHERE reason IS NOT NULL OR customer IS NULL
GROUP BY 1
UNION ALL
SELECT 'return by someone with no order', sum(documents) FROM buyers WHERE orders = 0 HAVING count(*) > 0
ORDER BY reason;
