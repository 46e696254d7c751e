-- @title Browsing and buying

-- @use mall.action: product_id, time, type
-- @column category optional: cate
-- @use mall.product optional: product_id, category

-- The product list gives the category. For a product that it lacks, the action may.
CACHE TABLE hourly AS
SELECT date_trunc('HOUR', time) AS hour, type, listed.category AS listed, action.category AS stated, count(*) AS actions
FROM action
LEFT JOIN (SELECT product_id, min(category) AS category FROM product GROUP BY product_id) AS listed USING (product_id)
GROUP BY 1, 2, 3, 4;

-- An action's type is a word, or JD's code for it.
CACHE TABLE counts AS
SELECT to_date(hour) AS day, hour(hour) AS hour, coalesce(string(listed), string(stated), 'unknown') AS category,
       type, actions, if(type = 'browse', actions, 0) AS browses, if(type = 'order', actions, 0) AS orders
FROM (SELECT hour, listed, stated, actions,
             CASE WHEN word IN ('1', 'view', 'browsing') THEN 'browse' WHEN word = '2' THEN 'add to cart'
                  WHEN word = '3' THEN 'remove from cart' WHEN word IN ('4', 'buy', 'purchase') THEN 'order'
                  WHEN word IN ('5', 'follow') THEN 'like' WHEN word = '6' THEN 'click'
                  ELSE coalesce(word, 'unknown') END AS type
      FROM (SELECT *, replace(replace(lower(type), '_', ' '), '.0', '') AS word FROM hourly) AS spelt) AS named;

-- @result totals: At a glance
-- @chart figures
-- @percent orders_per_browse
SELECT coalesce(sum(actions), 0) AS actions, coalesce(sum(browses), 0) AS browses, coalesce(sum(orders), 0) AS orders,
       round(try_divide(sum(orders), sum(browses)), 4) AS orders_per_browse
FROM counts;

-- @result days: By day
-- @chart line: browses, orders by day
SELECT day, coalesce(sum(browses), 0) AS browses, coalesce(sum(orders), 0) AS orders
FROM (SELECT explode(sequence(min(day), max(day))) AS day FROM counts) AS days LEFT JOIN counts USING (day)
GROUP BY day
ORDER BY day;

-- @result hours: By hour of the day
-- @chart bar: browses, orders by hour
SELECT hour, coalesce(sum(browses), 0) AS browses, coalesce(sum(orders), 0) AS orders
FROM (SELECT int(id) AS hour FROM range(24)) AS hours LEFT JOIN counts USING (hour)
GROUP BY hour
ORDER BY hour;

-- @result categories: By category
-- @chart bar: browses, orders by category
-- @percent orders_per_browse
SELECT category, sum(browses) AS browses, sum(orders) AS orders, round(try_divide(sum(orders), sum(browses)), 4) AS orders_per_browse
FROM counts
GROUP BY category
ORDER BY 2 DESC, category;

-- @result types: All actions by type
-- @chart bar: actions by type
SELECT type, sum(actions) AS actions FROM counts GROUP BY type ORDER BY 2 DESC, type;

-- @result left-out left-out: Actions without a time, which are in no day or hour
SELECT coalesce(sum(browses), 0) AS browses, coalesce(sum(orders), 0) AS orders FROM counts WHERE day IS NULL;
