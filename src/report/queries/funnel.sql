-- @title The funnel from home page to payment

-- @input user: user_table
-- @column user_id
-- @column date date
-- @column device text
-- @column sex text

-- @input home_page: home_page_table
-- @column user_id
-- @column page unused

-- @input search_page: search_page_table
-- @column user_id
-- @column page unused

-- @input payment_page: payment_page_table
-- @column user_id
-- @column page unused

-- @input payment_confirmation: payment_confirmation_table
-- @column user_id
-- @column page unused

-- Each user counts once at a step, however many rows name them.
CACHE TABLE segments AS
SELECT device, sex, trunc(first_day, 'MM') AS month, count(*) AS users,
       count(h.user_id) AS home, count(s.user_id) AS search, count(p.user_id) AS payment, count(c.user_id) AS buyers
FROM (SELECT user_id, min(date) AS first_day, min(device) AS device, min(sex) AS sex
      FROM user WHERE user_id IS NOT NULL GROUP BY user_id) u
LEFT JOIN (SELECT DISTINCT user_id FROM home_page) h ON u.user_id = h.user_id
LEFT JOIN (SELECT DISTINCT user_id FROM search_page) s ON u.user_id = s.user_id
LEFT JOIN (SELECT DISTINCT user_id FROM payment_page) p ON u.user_id = p.user_id
LEFT JOIN (SELECT DISTINCT user_id FROM payment_confirmation) c ON u.user_id = c.user_id
GROUP BY 1, 2, 3;

-- @result steps: Users at each step
-- @chart funnel: users by step
-- @percent drop_off_rate
WITH totals AS (
  SELECT coalesce(sum(home), 0) AS home, coalesce(sum(search), 0) AS search,
         coalesce(sum(payment), 0) AS payment, coalesce(sum(buyers), 0) AS buyers
  FROM segments
), steps AS (
  SELECT stack(4, 1, 'home_page', home, 2, 'search_page', search, 3, 'payment_page', payment,
               4, 'payment_confirmation', buyers) AS (place, step, users)
  FROM totals
), neighbours AS (
  SELECT *, lag(users) OVER (ORDER BY place) AS users_before, lead(users) OVER (ORDER BY place) AS users_after
  FROM steps
)
SELECT step, users, users_before, users_after, users_before - users AS users_lost,
       round(try_divide(users_before - users, users_before), 4) AS drop_off_rate
FROM neighbours
ORDER BY place;

-- @result devices: Conversion by device
-- @chart bar: conversion by device
-- @percent conversion
SELECT device, sum(users) AS users, sum(buyers) AS buyers, round(sum(buyers) / sum(users), 4) AS conversion
FROM segments
GROUP BY device
ORDER BY device;

-- @result sexes: Conversion by sex
-- @chart bar: conversion by sex
-- @percent conversion
SELECT sex, sum(users) AS users, sum(buyers) AS buyers, round(sum(buyers) / sum(users), 4) AS conversion
FROM segments
GROUP BY sex
ORDER BY sex;

-- @result months: Conversion by month
-- @chart line: conversion by month
-- @percent conversion
WITH months AS (SELECT explode(sequence(min(month), max(month), INTERVAL 1 MONTH)) AS month FROM segments)
SELECT date_format(month, 'yyyy-MM') AS month, coalesce(sum(users), 0) AS users, coalesce(sum(buyers), 0) AS buyers,
       round(sum(buyers) / sum(users), 4) AS conversion
FROM months FULL JOIN segments USING (month)
GROUP BY 1
ORDER BY 1;

-- @result totals: At a glance
-- @chart figures
-- @percent conversion
SELECT coalesce(sum(users), 0) AS users, coalesce(sum(buyers), 0) AS buyers, round(sum(buyers) / sum(users), 4) AS conversion
FROM segments;
