-- @title Orders and revenue by quarter, month, weekday and type of day

-- @use orders.order_goods: orderid, goodsnum, goodsprice, createtime
-- @use orders.dim_date
-- @use orders.holidays

CACHE TABLE order_days AS
SELECT orderid, to_date(createtime) AS day, sum(goodsprice * goodsnum) AS money
FROM order_goods
GROUP BY 1, 2;

-- A day in `holidays` is a holiday, unless its type makes it a make-up working day or a rest day.
CREATE TEMPORARY VIEW special_days AS
SELECT date_value AS day,
       min(CASE WHEN lower(date_type) RLIKE '^work|^make.?up|工作|班' THEN 'working day'
                WHEN lower(date_type) RLIKE '^rest|^day.?off' THEN 'rest day'
                ELSE 'holiday' END) AS date_type
FROM holidays
GROUP BY date_value;

-- The calendar is dim_date. Without one, it is every day from the first order to the last.
CACHE TABLE calendar AS
SELECT date_value AS day, min(year_quarter) AS quarter, min(year_month_number) AS month,
       min(weekday) AS weekday, min(date_type) AS date_type
FROM dim_date
GROUP BY date_value
UNION ALL
SELECT day, concat(year(day), '-Q', quarter(day)), date_format(day, 'yyyy-MM'), date_format(day, 'EEEE'),
       coalesce(date_type, if(weekday(day) < 5, 'working day', 'rest day'))
FROM (SELECT explode(sequence(min(day), max(day))) AS day FROM order_days) AS days
LEFT JOIN special_days USING (day)
WHERE NOT EXISTS (SELECT 1 FROM dim_date);

-- The join keeps days without orders, so a period without sales shows as zero.
CREATE TEMPORARY VIEW dated AS
SELECT calendar.*, orderid, coalesce(money, 0) AS money
FROM calendar LEFT JOIN order_days ON calendar.day = order_days.day;

-- @result quarters: By quarter
-- @chart bar: order_money by quarter
SELECT quarter, count(DISTINCT orderid) AS order_count, CAST(sum(money) AS DECIMAL(18, 2)) AS order_money
FROM dated
GROUP BY quarter
ORDER BY min(day);

-- @result months: By month
-- @chart line: order_money by month
SELECT month, count(DISTINCT orderid) AS order_count, CAST(sum(money) AS DECIMAL(18, 2)) AS order_money
FROM dated
GROUP BY month
ORDER BY min(day);

-- @result weekdays: By day of the week
-- @chart bar: order_money by weekday
SELECT weekday, count(DISTINCT orderid) AS order_count, CAST(sum(money) AS DECIMAL(18, 2)) AS order_money
FROM dated
GROUP BY weekday
ORDER BY min(weekday(day)), weekday;

-- @result day-types: By type of day
-- @chart pie: order_money by date_type
SELECT date_type, count(DISTINCT orderid) AS order_count, CAST(sum(money) AS DECIMAL(18, 2)) AS order_money
FROM dated
GROUP BY date_type
ORDER BY date_type;

-- @result totals: At a glance
-- @chart figures
SELECT count(DISTINCT orderid) AS order_count, CAST(coalesce(sum(money), 0) AS DECIMAL(18, 2)) AS order_money FROM dated;

-- @result left-out left-out: Orders without a date that the calendar has
SELECT count(DISTINCT orderid) AS order_count, CAST(coalesce(sum(money), 0) AS DECIMAL(18, 2)) AS order_money
FROM order_days LEFT ANTI JOIN calendar ON calendar.day = order_days.day;
