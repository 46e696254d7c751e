-- @title The worst rated of the much reviewed products
-- @parameter top = 10: how many rows to show

-- @use mall.comment: product_id, comment_num, bad_comment_rate

-- comment_num is a band, and band 4 means more than 50 comments.

-- @result products: Highest share of bad comments, among products with over 50
-- @chart bar: bad_comment_rate by product_id
-- @percent bad_comment_rate
SELECT DISTINCT product_id, comment_num, bad_comment_rate
FROM comment
WHERE comment_num = 4
ORDER BY bad_comment_rate DESC, product_id
LIMIT ${top};
