-- @title Customer cohorts
-- @about A cohort is the customers whose first order in the data fell in one month.
-- @parameter months = 12: how many months to follow each cohort for

-- @include shop
-- @require customer, ordered_at

-- The customers of each cohort who ordered in each month. Orders that do not count have a reason, and no cohort.
CACHE TABLE active AS
WITH judged AS (
  SELECT customer, trunc(day, 'MM') AS month, weight,
         coalesce(exclusion, CASE WHEN day IS NULL THEN 'no date' WHEN customer IS NULL THEN 'no customer'
                                  WHEN is_return THEN 'return' END) AS reason
  FROM whole_orders
), visits AS (
  SELECT reason, if(reason IS NULL, customer, NULL) AS customer, if(reason IS NULL, month, NULL) AS month, sum(weight) AS orders
  FROM judged
  GROUP BY 1, 2, 3
)
SELECT reason, cohort, month, count(*) AS active, count_if(all_orders > 1) AS repeaters, sum(orders) AS orders
FROM (SELECT *, min(month) OVER (PARTITION BY customer) AS cohort, sum(orders) OVER (PARTITION BY customer) AS all_orders
      FROM visits) AS histories
GROUP BY reason, cohort, month;

CREATE TEMPORARY VIEW cohorts AS
SELECT cohort, max(month) AS last_month, sum(orders) AS orders, sum(if(month = cohort, active, 0)) AS customers,
       sum(if(month = cohort, repeaters, 0)) AS repeat_customers
FROM active
WHERE reason IS NULL
GROUP BY cohort;

-- @result totals: At a glance
-- @chart figures
-- @percent repeat_rate
SELECT coalesce(sum(customers), 0) AS customers, coalesce(sum(repeat_customers), 0) AS repeat_customers,
       round(sum(repeat_customers) / sum(customers), 4) AS repeat_rate,
       round(sum(orders) / sum(customers), 2) AS orders_per_customer
FROM cohorts;

-- @result retention: Customers who ordered again, by months since their first order
-- @chart heatmap: retention by cohort, month_number
-- @percent retention
WITH cells AS (
  SELECT cohort, customers, month_number, add_months(cohort, month_number) AS month
  FROM cohorts CROSS JOIN (SELECT int(id) AS month_number FROM range(${months} + 1)) AS numbers
  WHERE add_months(cohort, month_number) <= (SELECT max(last_month) FROM cohorts)
)
SELECT date_format(cohort, 'yyyy-MM') AS cohort, month_number, coalesce(active, 0) AS customers,
       round(coalesce(active, 0) / cells.customers, 4) AS retention
FROM cells LEFT JOIN active USING (cohort, month)
ORDER BY 1, 2;

-- @result cohorts: New customers, and how many ordered again
-- @chart bar: customers, repeat_customers by cohort
-- @percent repeat_rate
SELECT date_format(cohort, 'yyyy-MM') AS cohort, coalesce(customers, 0) AS customers,
       coalesce(repeat_customers, 0) AS repeat_customers, round(repeat_customers / customers, 4) AS repeat_rate
FROM (SELECT explode(sequence(min(cohort), max(last_month), INTERVAL 1 MONTH)) AS cohort FROM cohorts) AS months
LEFT JOIN cohorts USING (cohort)
ORDER BY 1;

-- @result left-out left-out: Orders that are in no cohort
SELECT reason, sum(orders) AS orders FROM active WHERE reason IS NOT NULL GROUP BY reason ORDER BY reason;
