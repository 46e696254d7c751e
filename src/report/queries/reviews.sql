-- @title How products are reviewed
-- @about Each product counts once, as of its latest deadline.

-- @use mall.comment: deadline, product_id, comment_num, bad_comment_rate

CACHE TABLE latest AS
SELECT product_id IS NOT NULL AS is_known, comment_num, bad_comment_rate AS rate, count(*) AS products
FROM (SELECT *, row_number() OVER (PARTITION BY product_id ORDER BY deadline DESC, comment_num DESC, bad_comment_rate DESC) AS age
      FROM comment) AS aged
WHERE age = 1 OR product_id IS NULL
GROUP BY 1, 2, 3;

CREATE TEMPORARY VIEW bands AS
SELECT * FROM VALUES (0, 'none'), (1, '1'), (2, '2 to 10'), (3, '11 to 50'), (4, 'over 50') AS bands(comment_num, comments);

CREATE TEMPORARY VIEW ranges AS
SELECT * FROM VALUES (-1, 0, '0%'), (0, 0.02, 'up to 2%'), (0.02, 0.05, 'up to 5%'), (0.05, 0.1, 'up to 10%'),
                     (0.1, 0.25, 'up to 25%'), (0.25, 1, 'over 25%') AS ranges(above, up_to, bad_comments);

CREATE TEMPORARY VIEW checked AS
SELECT *, CASE WHEN NOT is_known THEN 'no product'
               WHEN (comment_num IN (0, 1, 2, 3, 4)) IS NOT TRUE THEN 'comment_num is not a band from 0 to 4'
               WHEN comment_num > 0 AND (rate BETWEEN 0 AND 1) IS NOT TRUE THEN 'bad_comment_rate is not from 0 to 1' END AS reason
FROM latest;

-- A product without comments has no rate.
CREATE TEMPORARY VIEW rated AS
SELECT comment_num, if(comment_num = 0, NULL, rate) AS rate, products FROM checked WHERE reason IS NULL;

-- @result totals: At a glance
-- @chart figures
-- @percent average_bad_comment_rate
SELECT coalesce(sum(products), 0) AS products, coalesce(sum(if(rate IS NULL, 0, products)), 0) AS with_comments,
       coalesce(sum(if(rate > 0, products, 0)), 0) AS with_bad_comments,
       round(sum(rate * products) / sum(if(rate IS NULL, NULL, products)), 4) AS average_bad_comment_rate
FROM rated;

-- @result bands: Products by number of comments
-- @chart bar: products, with_bad_comments by comments
-- @percent average_bad_comment_rate
SELECT comments, coalesce(sum(products), 0) AS products, sum(if(rate > 0, products, 0)) AS with_bad_comments,
       round(sum(rate * products) / sum(products), 4) AS average_bad_comment_rate
FROM bands LEFT JOIN rated USING (comment_num)
GROUP BY comment_num, comments
ORDER BY comment_num;

-- @result rates: Products with comments, by their share of bad ones
-- @chart bar: products by bad_comments
SELECT bad_comments, coalesce(sum(products), 0) AS products
FROM ranges LEFT JOIN rated ON rate > above AND rate <= up_to
GROUP BY up_to, bad_comments
ORDER BY up_to;

-- @result left-out left-out: Products that were not counted
SELECT reason, sum(products) AS products FROM checked WHERE reason IS NOT NULL GROUP BY reason ORDER BY reason;
