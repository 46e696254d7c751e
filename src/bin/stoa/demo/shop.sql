-- A made-up tea and coffee shop, with two years of orders. Each result becomes a file, and its heading names the input
-- that the file is for. Nothing here is left to chance, so every run makes the same files.

-- @parameter dt = 20241231: the snapshot that the daily job stores

-- Throws of the dice: numbers from 0 up to 1 that depend only on `id`.
CACHE TABLE dice AS
SELECT id, crc32(substr(hash, 1, 8)) / pow(2, 32) AS a, crc32(substr(hash, 9, 8)) / pow(2, 32) AS b,
       crc32(substr(hash, 17, 8)) / pow(2, 32) AS c, crc32(substr(hash, 25, 8)) / pow(2, 32) AS d,
       crc32(substr(hash, 33, 8)) / pow(2, 32) AS e, crc32(substr(hash, 41, 8)) / pow(2, 32) AS f
FROM (SELECT id, sha2(string(id), 256) AS hash FROM range(60000));

-- In order of popularity. `partner` is what often goes in the same basket.
CREATE TEMPORARY VIEW goods AS
SELECT * FROM VALUES
  (0, 'House espresso, 1 kg', 'Coffee', 'Harbour Roast', 28.00, 14), (1, 'Longjing 龙井, 100 g', 'Tea', '云岭茶庄', 18.50, 9),
  (2, 'Ethiopia Guji, 250 g', 'Coffee', 'Harbour Roast', 14.00, 5), (3, 'Earl Grey, 125 g', 'Tea', 'Fernleaf', 8.50, 11),
  (4, 'Ceremonial matcha, 30 g', 'Tea', 'Mossgate', 24.00, 12), (5, 'Paper filters, 100', 'Brewing', 'Slow Pour', 5.50, 7),
  (6, 'Colombia Huila, 250 g', 'Coffee', 'Red Slope', 12.50, 5), (7, 'Ceramic dripper', 'Brewing', 'Slow Pour', 26.00, 5),
  (8, 'Pu-erh 普洱 cake', 'Tea', '云岭茶庄', 42.00, 17), (9, 'Glass teapot', 'Tableware', 'Kiln & Co', 34.00, 1),
  (10, 'Hand grinder', 'Brewing', 'Burrwork', 79.00, 2), (11, 'Shortbread tin', 'Pantry', 'Oat Lane', 9.00, 3),
  (12, 'Bamboo whisk', 'Brewing', 'Mossgate', 16.00, 4), (13, 'Stoneware mug', 'Tableware', 'Kiln & Co', 17.00, 0),
  (14, 'Milk jug', 'Brewing', 'Burrwork', 19.00, 0), (15, 'Gooseneck kettle', 'Brewing', 'Slow Pour', 89.00, 7),
  (16, 'Decaf Peru, 250 g', 'Coffee', 'Red Slope', 12.00, 5), (17, 'Gaiwan 盖碗', 'Tableware', '白瓷坊', 22.00, 8),
  (18, 'Chamomile, 50 g', 'Tea', 'Fernleaf', 6.50, 19), (19, 'Heather honey', 'Pantry', 'Oat Lane', 7.50, 18),
  (20, 'Cold brew bottle', 'Brewing', 'Tall Glass', 27.00, 6), (21, 'Chai spice mix', 'Pantry', 'Pepper Row', 6.00, 19),
  (22, 'Travel cup', 'Tableware', 'Tall Glass', 21.00, 0), (23, 'Tea tasting box', 'Tea', 'Fernleaf', 32.00, 9)
  AS goods(item, name, category, brand, price, partner);

-- The shop grows, has a rush before Christmas, and a few of its customers keep coming back.
CACHE TABLE purchases AS
WITH customers AS (
  SELECT id AS customer, int(-ln(1 - b) * if(c < 0.25, 5, 0.7)) AS returns, 24 + 70 * d AS pause,
         if(e < 0.09, if(f < 0.4, 322, 688) + 32 * a, 731 * pow(a, 0.85)) AS first_day
  FROM dice WHERE id < 3000
), visits AS (
  SELECT customer, visit, first_day + visit * pause AS day
  FROM customers LATERAL VIEW explode(sequence(0, least(returns, 15))) AS visit
), timed AS (
  SELECT customer, c, d, e, f, id AS throw,
         timestamp_seconds(1672531200L + 86400L * int(day + if(visit = 0, 0, 20 * a)) + int(3600 * (7 + 16.9 * sqrt(b)))) AS placed
  FROM visits JOIN dice ON id = 3000 + customer * 16 + visit
)
SELECT 1000 + row_number() OVER (ORDER BY placed, throw) AS number, *, int(24 * pow(c, 2.2)) AS item
FROM timed
WHERE placed < TIMESTAMP '2025-01-01';

CACHE TABLE lines AS
WITH picks AS (
  SELECT number, 1 AS line, item FROM purchases
  UNION ALL SELECT number, 2, partner FROM purchases JOIN goods USING (item) WHERE d < 0.36
  UNION ALL SELECT number, 3, int(24 * pow(e / 0.4, 1.6)) FROM purchases WHERE e < 0.4
)
SELECT number, line, customer, placed, picks.item, name, category, price,
       if(price < 20, 1 + int(3 * pow(dice.a, 3)), 1) AS quantity,
       CASE WHEN purchases.f < 0.02 THEN 'refunded' WHEN purchases.f < 0.035 THEN 'voided'
            WHEN purchases.f < 0.05 THEN 'partially_refunded' ELSE 'paid' END AS status,
       purchases.f > 0.97 AS is_guest
FROM picks JOIN purchases USING (number) JOIN goods ON goods.item = picks.item JOIN dice ON id = number * 3 + line;

-- Visitors of the last half year, and how far each came: 1 is the home page, 4 is paying.
CREATE TEMPORARY VIEW visitors AS
SELECT id AS user_id, date_add(DATE '2024-07-01', int(184 * pow(a, 0.85))) AS day, if(b < 0.62, 'Mobile', 'Desktop') AS device,
       d, e, f, int(c * 1000) % 24 AS hour, c * if(b < 0.62, 1.2, 0.8) * (1.15 - 0.3 * a) AS doubt,
       CASE WHEN doubt < 0.09 THEN 4 WHEN doubt < 0.2 THEN 3 WHEN doubt < 0.56 THEN 2 ELSE 1 END AS depth
FROM dice WHERE id < 9000;

-- As Shopify exports them: an order's own fields are only on its first line.
-- @result orders
SELECT concat('#', number) AS Name, if(is_guest, NULL, concat('customer', 1000 + customer, '@example.com')) AS Email,
       if(line = 1, status, NULL) AS `Financial Status`, if(line = 1, 'USD', NULL) AS Currency,
       if(line = 1, sum(price * quantity) OVER (PARTITION BY number), NULL) AS Subtotal, placed AS `Created at`,
       quantity AS `Lineitem quantity`, name AS `Lineitem name`, price AS `Lineitem price`,
       if(line = 1, decode(status, 'refunded', sum(price * quantity) OVER (PARTITION BY number),
                           'partially_refunded', round(price / 2, 2), 0), NULL) AS `Refunded Amount`
FROM lines
ORDER BY number, line;

-- @result order_goods
SELECT number AS orderid, 100 + item AS goodsid, name AS goodsname, quantity AS goodsnum, price AS goodsprice, placed AS createtime
FROM lines
WHERE status NOT IN ('refunded', 'voided')
ORDER BY number, line;

-- @result holidays
SELECT make_date(year, month, day) AS date, 'holiday' AS type
FROM VALUES (2023), (2024) AS years(year) CROSS JOIN VALUES (1, 1), (5, 1), (7, 4), (11, 11), (12, 25), (12, 26) AS days(month, day)
ORDER BY 1;

CREATE TEMPORARY VIEW branch_lines AS
SELECT number AS order_number, to_date(placed) AS order_date, quantity, price, quantity * price AS sales, 'Shipped' AS status,
       category AS product_line, 100 + item AS product_code, concat('Customer ', 1000 + customer) AS customer,
       if(customer % 5 < 3, 'Portland', 'Austin') AS city, if(customer % 5 < 3, 'OR', 'TX') AS state, 'USA' AS country
FROM lines
WHERE status NOT IN ('refunded', 'voided') AND number % 8 = 0;

-- @result branch_north: sales
SELECT * FROM branch_lines WHERE state = 'OR' ORDER BY ALL;

-- @result branch_south: sales
SELECT * FROM branch_lines WHERE state = 'TX' ORDER BY ALL;

-- @result user
SELECT user_id, day AS date, device, CASE WHEN d < 0.52 THEN 'Female' WHEN d < 0.91 THEN 'Male' ELSE 'Withheld' END AS sex,
       CASE WHEN e < 0.14 THEN '16-25' WHEN e < 0.5 THEN '26-35' WHEN e < 0.74 THEN '36-45' WHEN e < 0.86 THEN '46-55'
            WHEN e < 0.93 THEN '56 and over' ELSE '-1' END AS age,
       1 + int(5 * pow(f, 1.8)) AS rank
FROM visitors
ORDER BY user_id;

-- @result home_page
SELECT user_id, 'home_page' AS page FROM visitors ORDER BY user_id;

-- @result search_page
SELECT user_id, 'search_page' AS page FROM visitors WHERE depth >= 2 ORDER BY user_id;

-- @result payment_page
SELECT user_id, 'payment_page' AS page FROM visitors WHERE depth >= 3 ORDER BY user_id;

-- @result payment_confirmation
SELECT user_id, 'payment_confirmation' AS page FROM visitors WHERE depth = 4 ORDER BY user_id;

-- A few visitors take longer than a week to make up their minds.
-- @result events
SELECT user_id, element_at(array('view', 'cart', 'checkout', 'purchase'), step) AS event,
       timestampadd(SECOND, int(3600 * hour + (step - 1) * (90 + 400000 * pow(f, 6))), timestamp(day)) AS time
FROM visitors LATERAL VIEW explode(sequence(1, depth)) AS step
ORDER BY time, user_id, step;

-- @result product
SELECT 100 + item AS product_id, name, category, brand FROM goods ORDER BY item;

-- Weekends and evenings are busiest, and so is the end of November.
-- @result action
SELECT int(9000 * a) AS user_id, 100 + int(24 * pow(b, 1.8)) AS product_id,
       timestampadd(SECOND, int(3600 * CASE WHEN d < 0.1 THEN 240 * d WHEN d < 0.55 THEN 12 + 11 * (d - 0.325) * sqrt(f) * 2
                                            ELSE 19.5 + 10 * (d - 0.775) * sqrt(f) * 2 END),
                    timestamp(date_add(DATE '2024-11-01', CASE WHEN id % 16 = 0 THEN 1 + 7 * int(9 * c) + int(2 * f)
                                                               WHEN id % 25 = 1 THEN 28 + int(4 * c * c)
                                                               ELSE int(61 * c) END))) AS time,
       CASE WHEN e < 0.56 THEN 'browse' WHEN e < 0.76 THEN 'click' WHEN e < 0.86 THEN 'add to cart'
            WHEN e < 0.89 THEN 'remove from cart' WHEN e < 0.95 THEN 'like' ELSE 'order' END AS type
FROM dice WHERE id >= 30000
ORDER BY time, user_id, product_id, type;

-- @result comment
SELECT DATE '2024-12-30' AS deadline, 100 + item AS product_id, greatest(0, least(4, int(6.4 - item / 5 - a))) AS comment_num,
       if(comment_num = 0 OR b < 0.15, 0, round(0.005 + 0.14 * c * c, 3)) AS bad_comment_rate
FROM goods JOIN dice ON id = item
ORDER BY item;
