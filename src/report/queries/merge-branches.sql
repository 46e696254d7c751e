-- @title Branch sales files merged into one data set

-- @input sales: sales_data* | branch*
-- @column order_number text: ordernumber
-- @column order_date date: orderdate
-- @column quantity number: quantityordered
-- @column price number: priceeach
-- @column sales number
-- @column status text
-- @column product_line text
-- @column product_code text
-- @column customer text: customername
-- @column city text
-- @column state text
-- @column country text
-- @column source_file text optional: = input_file_name()

-- A branch is named after its file, or after the folder that holds its part files.
CREATE TEMPORARY VIEW merged AS
SELECT regexp_extract(source_file, '(?i)([^/]+?)(/part-[^/]*|[.](csv|tsv|txt)([.]gz|[.]zst)?)?$', 1) AS branch,
       order_number, order_date, quantity, price, sales, status, product_line, product_code,
       customer, city, coalesce(nullif(state, ''), 'N/A') AS state, country
FROM sales;

-- Every branch has a row for every year, with zero where it sold nothing.
CREATE TEMPORARY VIEW yearly AS
WITH sold AS (
  SELECT year(order_date) AS year, branch, sum(quantity) AS quantity, sum(sales) AS sales FROM merged GROUP BY 1, 2
), years AS (
  SELECT explode(sequence(min(year), max(year))) AS year FROM sold
)
SELECT * FROM sold
UNION ALL
SELECT year, branch, 0, 0 FROM years CROSS JOIN (SELECT DISTINCT branch FROM sold) AS branches;

-- @result data: All order lines
SELECT * FROM merged;

-- @result years: By year
-- @chart bar: sales by year
SELECT year, sum(quantity) AS quantity, CAST(sum(sales) AS DECIMAL(18, 2)) AS sales
FROM yearly
GROUP BY year
ORDER BY year;

-- @result branches: By year and branch
-- @chart bar: sales by year, branch
SELECT year, branch, sum(quantity) AS quantity, CAST(sum(sales) AS DECIMAL(18, 2)) AS sales
FROM yearly
GROUP BY year, branch
ORDER BY year, branch;
