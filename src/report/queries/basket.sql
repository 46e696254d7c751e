-- @title Products bought together
-- @parameter top = 15: how many pairs to show
-- @parameter least = 1: the fewest orders that a pair must share

-- @include shop
-- @require product

-- A product counts once in an order, however many lines name it.
CACHE TABLE baskets AS
SELECT products, weight, coalesce(exclusion, CASE WHEN is_return THEN 'return' WHEN size(products) = 0 THEN 'no product' END) AS reason
FROM whole_orders;

CACHE TABLE sizes AS
SELECT reason, size(products) AS products, sum(weight) AS orders FROM baskets GROUP BY 1, 2;

-- A product paired with itself gives the orders that it is in.
CACHE TABLE pairs AS
SELECT product, other, count(*) AS orders
FROM baskets LATERAL VIEW explode(products) AS product LATERAL VIEW explode(products) AS other
WHERE reason IS NULL AND product <= other
GROUP BY product, other;

-- @result totals: At a glance
-- @chart figures
-- @percent with_several_products
SELECT coalesce(sum(orders), 0) AS orders, round(sum(if(products > 1, orders, 0)) / sum(orders), 4) AS with_several_products,
       round(sum(products * orders) / sum(orders), 2) AS products_per_order
FROM sizes
WHERE reason IS NULL;

-- @result pairs: Pairs that share the most orders
-- @about Support is the share of all orders with both, confidence the share of the first product's orders with the second, and lift how many times more often they meet than by chance.
-- @chart bar: orders by pair
-- @percent support, confidence
SELECT concat(pairs.product, ' + ', pairs.other) AS pair, pairs.orders, round(pairs.orders / baskets, 4) AS support,
       round(pairs.orders / a.orders, 4) AS confidence, round(double(pairs.orders) * baskets / a.orders / b.orders, 2) AS lift
FROM pairs
JOIN pairs a ON a.product = pairs.product AND a.other = a.product
JOIN pairs b ON b.product = pairs.other AND b.other = b.product
CROSS JOIN (SELECT sum(orders) AS baskets FROM sizes WHERE reason IS NULL) AS whole
WHERE pairs.product < pairs.other AND pairs.orders >= ${least}
ORDER BY pairs.orders DESC, a.orders * b.orders, pairs.product, pairs.other
LIMIT ${top};

-- @result left-out left-out: Orders that are no basket
SELECT reason, sum(orders) AS orders FROM sizes WHERE reason IS NOT NULL GROUP BY reason ORDER BY reason;
