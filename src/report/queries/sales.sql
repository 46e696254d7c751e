-- @title Sales
-- @about Revenue is the sum of the order lines, less returns. Cancelled and refunded orders are shown apart.
-- @parameter top = 10: how many products to show

-- @include shop
-- @require customer, ordered_at, product, amount

CACHE TABLE placed AS SELECT * EXCEPT (products) FROM whole_orders;

-- @include revenue

CREATE TEMPORARY VIEW counted AS SELECT * FROM judged WHERE reason IS NULL;

CACHE TABLE monthly AS
SELECT trunc(day, 'MM') AS month, sum(amount) AS revenue, count_if(NOT is_return) AS orders,
       count(DISTINCT if(is_return, NULL, customer)) AS customers
FROM counted
GROUP BY 1;

-- A product is in class A if those that earn more make up under 80% of revenue, and in B if under 95%.
CACHE TABLE products AS
WITH sold AS (
  SELECT product, sum(quantity) AS units, CAST(coalesce(sum(amount), 0) AS DECIMAL(18, 2)) AS revenue
  FROM order_lines LEFT ANTI JOIN (SELECT order_id FROM judged WHERE reason IS NOT NULL) AS dropped USING (order_id)
  WHERE order_id IS NOT NULL AND is_void IS NOT TRUE
  GROUP BY product
), ranked AS (
  SELECT *, sum(revenue) OVER () AS total, sum(greatest(revenue, 0)) OVER () AS earned,
         sum(revenue) OVER (ORDER BY revenue DESC) - sum(revenue) OVER (PARTITION BY revenue) AS above
  FROM sold
)
SELECT coalesce(product, '(no product)') AS product, units, revenue, total,
       CASE WHEN revenue <= 0 THEN 'C' WHEN above < 0.8 * earned THEN 'A' WHEN above < 0.95 * earned THEN 'B' ELSE 'C' END AS class
FROM ranked;

-- @result totals: At a glance
-- @chart figures
SELECT CAST(coalesce(sum(revenue), 0) AS DECIMAL(18, 2)) AS revenue, coalesce(sum(orders), 0) AS orders,
       (SELECT count(DISTINCT customer) FROM counted WHERE NOT is_return) AS customers,
       CAST(try_divide(CAST(sum(revenue) AS DECIMAL(18, 2)), sum(orders)) AS DECIMAL(18, 2)) AS order_value
FROM monthly;

-- @result months: Revenue by month
-- @about Each change is against the month before, or the same month a year before.
-- @chart line: revenue, revenue_year_before by month
-- @percent change_on_month, change_on_year
WITH filled AS (
  SELECT month, CAST(coalesce(revenue, 0) AS DECIMAL(18, 2)) AS revenue, coalesce(orders, 0) AS orders,
         coalesce(customers, 0) AS customers
  FROM (SELECT explode(sequence(min(month), max(month), INTERVAL 1 MONTH)) AS month FROM monthly) AS months
  LEFT JOIN monthly USING (month)
), compared AS (
  SELECT *, lag(revenue) OVER (ORDER BY month) AS month_before, lag(revenue, 12) OVER (ORDER BY month) AS year_before
  FROM filled
)
SELECT date_format(month, 'yyyy-MM') AS month, revenue, orders, customers,
       CAST(try_divide(revenue, orders) AS DECIMAL(18, 2)) AS order_value,
       round(try_divide(double(revenue - month_before), abs(month_before)), 4) AS change_on_month,
       year_before AS revenue_year_before,
       round(try_divide(double(revenue - year_before), abs(year_before)), 4) AS change_on_year
FROM compared
ORDER BY 1;

-- @result products: Products with the most revenue
-- @chart bar: revenue by product
-- @percent share
SELECT product, units, revenue, round(try_divide(double(revenue), total), 4) AS share, class
FROM products
ORDER BY revenue DESC, product
LIMIT ${top};

-- @result classes: ABC classes
-- @about Class A is the best products that make 80% of revenue, and B those that make the next 15%.
-- @chart bar: revenue by class
-- @percent share
SELECT class, count(product) AS products, CAST(coalesce(sum(revenue), 0) AS DECIMAL(18, 2)) AS revenue,
       coalesce(round(try_divide(double(sum(revenue)), min(total)), 4), 0) AS share
FROM VALUES ('A'), ('B'), ('C') AS classes(class) LEFT JOIN products USING (class)
GROUP BY class
ORDER BY class;

-- @result statuses: Counted orders by status
-- @chart bar: revenue by status
SELECT coalesce(status, '(no status)') AS status, min(currency) AS currency, count_if(NOT is_return) AS orders,
       CAST(sum(amount) AS DECIMAL(18, 2)) AS revenue
FROM counted
GROUP BY 1
ORDER BY 4 DESC, 1;

-- @result remarks: Behind the figures
SELECT remark, orders, CAST(amount AS DECIMAL(18, 2)) AS amount
FROM (SELECT stack(5, 'returns, taken off revenue', returns, returned,
                      'order discounts, not taken off revenue', discounted, discounts,
                      'partial refunds, not taken off revenue', refunded, refunds,
                      'no customer: in revenue, not among customers', guests, from_guests,
                      'a line has no amount', incomplete, from_incomplete) AS (remark, orders, amount)
      FROM (SELECT count_if(is_return) AS returns, double(sum(if(is_return, amount, 0))) AS returned,
                   count_if(discount <> 0) AS discounted, double(sum(discount)) AS discounts,
                   count_if(refund <> 0) AS refunded, double(sum(refund)) AS refunds,
                   count_if(customer IS NULL) AS guests, double(sum(if(customer IS NULL, amount, 0))) AS from_guests,
                   count_if(lacks_amount) AS incomplete, double(sum(if(lacks_amount, amount, 0))) AS from_incomplete
            FROM counted) AS sums) AS remarks
WHERE orders > 0
ORDER BY remark;

-- @result left-out left-out: Orders that are not in revenue
SELECT coalesce(reason, 'cancelled or refunded lines of counted orders') AS reason, currency, sum(weight) AS orders,
       CAST(sum(if(reason IS NULL, 0, amount) + coalesce(void_amount, 0)) AS DECIMAL(18, 2)) AS amount
FROM judged
WHERE reason IS NOT NULL OR void_amount IS NOT NULL
GROUP BY 1, 2
ORDER BY 1, 2;
