-- @title A daily job that stores order lines in layers, and their totals by quarter, month, weekday and type of day
-- @parameter dt: the day of this snapshot, such as 20190908

-- @use orders.order_goods
-- @use orders.dim_date
-- @use orders.holidays

-- Each dt holds a whole snapshot and is overwritten whole, so neither a second run nor a second day counts an order twice.

-- ODS: the lines as they were exported.
CREATE DATABASE IF NOT EXISTS ods;
CREATE TABLE IF NOT EXISTS ods.order_goods (
    ogid STRING, orderid STRING, goodsid STRING, goodsnum DOUBLE, goodsprice DOUBLE, goodsspecid STRING,
    goodsspecnames STRING, goodsname STRING, goodsimg STRING, extrajson STRING, goodstype STRING,
    commissionrate DOUBLE, goodscode STRING, createtime TIMESTAMP
) PARTITIONED BY (dt STRING) STORED AS PARQUET;

INSERT OVERWRITE TABLE ods.order_goods PARTITION (dt = '${dt}') BY NAME SELECT * FROM order_goods;

-- DW: the facts that reports need, and the calendar.
CREATE DATABASE IF NOT EXISTS dw;
CREATE TABLE IF NOT EXISTS dw.fact_order_goods (
    ogid STRING, orderid STRING, goodsid STRING, goodsnum DOUBLE, goodsprice DOUBLE, createtime TIMESTAMP, createdate DATE
) PARTITIONED BY (dt STRING) STORED AS PARQUET;

INSERT OVERWRITE TABLE dw.fact_order_goods PARTITION (dt = '${dt}')
SELECT ogid, orderid, goodsid, goodsnum, goodsprice, createtime, to_date(createtime)
FROM ods.order_goods
WHERE dt = '${dt}';

CREATE TEMPORARY VIEW facts AS SELECT * FROM dw.fact_order_goods WHERE dt = '${dt}';

CREATE TABLE IF NOT EXISTS dw.dim_date (
    date_value DATE, year_quarter STRING, year_month_number STRING, weekday STRING, date_type STRING
) PARTITIONED BY (dt STRING) STORED AS PARQUET;

-- Without a dim_date it is every day from the first order to the last, and `holidays` marks the special ones.
INSERT OVERWRITE TABLE dw.dim_date PARTITION (dt = '${dt}')
SELECT date_value, min(year_quarter), min(year_month_number), min(weekday), min(date_type)
FROM dim_date
GROUP BY date_value
UNION ALL
SELECT day, concat(year(day), '-Q', quarter(day)), date_format(day, 'yyyy-MM'), date_format(day, 'EEEE'),
       min(CASE WHEN date_value IS NULL THEN if(weekday(day) < 5, 'working day', 'rest day')
                WHEN lower(date_type) RLIKE '^work|^make.?up|工作|班' THEN 'working day'
                WHEN lower(date_type) RLIKE '^rest|^day.?off' THEN 'rest day'
                ELSE 'holiday' END)
FROM (SELECT explode(sequence(min(createdate), max(createdate))) AS day FROM facts) AS days
LEFT JOIN holidays ON date_value = day
WHERE NOT EXISTS (SELECT 1 FROM dim_date)
GROUP BY day;

CREATE TEMPORARY VIEW calendar AS SELECT * FROM dw.dim_date WHERE dt = '${dt}';

-- ADS: the totals. The join keeps days without orders, so a period without sales shows as zero.
CREATE DATABASE IF NOT EXISTS ads;
CREATE TABLE IF NOT EXISTS ads.order_by_date (
    date_type STRING COMMENT '1 quarter, 2 month, 3 weekday, 4 type of day',
    date_val STRING, order_count BIGINT, order_money DECIMAL(18, 2)
) PARTITIONED BY (dt STRING) STORED AS PARQUET;

INSERT OVERWRITE TABLE ads.order_by_date PARTITION (dt = '${dt}')
SELECT kind, val, count(DISTINCT orderid), coalesce(sum(goodsprice * goodsnum), 0)
FROM (SELECT date_value, stack(4, '1', year_quarter, '2', year_month_number, '3', weekday, '4', date_type) AS (kind, val)
      FROM calendar) AS periods
LEFT JOIN facts ON createdate = date_value
GROUP BY kind, val;

-- @result totals: By quarter (1), month (2), weekday (3) and type of day (4)
SELECT date_type, date_val, order_count, order_money
FROM ads.order_by_date
WHERE dt = '${dt}'
ORDER BY date_type, date_val;

-- @result left-out left-out: Orders without a date that the calendar has
SELECT count(DISTINCT orderid) AS order_count,
       CAST(coalesce(sum(goodsprice * goodsnum), 0) AS DECIMAL(18, 2)) AS order_money
FROM facts LEFT ANTI JOIN calendar ON createdate = date_value;
