-- @title The most liked brands and products
-- @parameter top = 10: how many brands and products to show

-- @use mall.action: product_id, type
-- @use mall.product: product_id, brand

-- An action's type is a word, or JD's code for it.
CACHE TABLE likes AS
SELECT product_id, count(*) AS likes
FROM action
WHERE lower(type) IN ('like', 'follow', '5', '5.0')
GROUP BY product_id;

-- A product that is listed twice must not count twice.
CREATE TEMPORARY VIEW brands AS
SELECT product_id, min(brand) AS brand FROM product GROUP BY product_id;

-- @result brands: Brands with the most likes
-- @chart bar: likes by brand
SELECT brand, sum(likes) AS likes
FROM likes JOIN brands USING (product_id)
WHERE brand IS NOT NULL
GROUP BY brand
ORDER BY 2 DESC, brand
LIMIT ${top};

-- @result products: Products with the most likes
-- @chart bar: likes by product_id
SELECT product_id, brand, likes
FROM likes LEFT JOIN brands USING (product_id)
WHERE product_id IS NOT NULL
ORDER BY likes DESC, product_id
LIMIT ${top};

-- @result unknown: All likes, and how many were for unknown products
-- @chart figures
SELECT coalesce(sum(l.likes), 0) AS likes,
       coalesce(sum(l.likes) FILTER (WHERE b.product_id IS NULL), 0) AS for_unknown_products
FROM likes l LEFT JOIN brands b ON l.product_id = b.product_id;
