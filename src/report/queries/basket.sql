-- @title Products bought together
-- @parameter top = 15: how many pairs to show
-- @parameter least = 1: the fewest orders that a pair must share

-- @include shop
-- @require product

CACHE TABLE dropped AS
SELECT order_id, weight, coalesce(exclusion, 'return') AS reason FROM whole_orders WHERE exclusion IS NOT NULL OR is_return;

-- A product counts once in an order, however many lines name it.
CACHE TABLE items AS
SELECT DISTINCT order_id, product
FROM order_lines LEFT ANTI JOIN dropped USING (order_id)
WHERE order_id IS NOT NULL AND product IS NOT NULL AND is_void IS NOT TRUE AND (amount < 0 OR quantity < 0) IS NOT TRUE;

CACHE TABLE sizes AS
SELECT products, count(*) AS orders
FROM (SELECT count(*) AS products FROM items GROUP BY order_id) AS baskets
GROUP BY products;

-- @result totals: At a glance
-- @chart figures
-- @percent with_several_products
SELECT coalesce(sum(orders), 0) AS orders, round(sum(if(products > 1, orders, 0)) / sum(orders), 4) AS with_several_products,
       round(sum(products * orders) / sum(orders), 2) AS products_per_order
FROM sizes;

-- @result pairs: Pairs that share the most orders
-- @about Support is the share of all orders with both, confidence the share of the first product's orders with the second, and lift how many times more often they meet than by chance.
-- @chart bar: orders by pair
-- @percent support, confidence
WITH pairs AS (
  SELECT a.product AS product, b.product AS other, count(*) AS together
  FROM items a JOIN items b ON a.order_id = b.order_id AND a.product < b.product
  GROUP BY 1, 2
  HAVING count(*) >= ${least}
), singles AS (
  SELECT product, count(*) AS orders FROM items GROUP BY product
)
SELECT concat(pairs.product, ' + ', other) AS pair, together AS orders, round(together / baskets, 4) AS support,
       round(together / a.orders, 4) AS confidence, round(double(together) * baskets / a.orders / b.orders, 2) AS lift
FROM pairs
JOIN singles a ON a.product = pairs.product
JOIN singles b ON b.product = other
CROSS JOIN (SELECT sum(orders) AS baskets FROM sizes) AS whole
ORDER BY together DESC, a.orders * b.orders, pairs.product, other
LIMIT ${top};

-- @result left-out left-out: Orders that are no basket
SELECT reason, sum(weight) AS orders FROM dropped GROUP BY reason ORDER BY reason;
