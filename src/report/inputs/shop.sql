-- @input orders: orders_export | order_export | order_lines | order_items | shopify | shopify_orders | shopify_export | woocommerce | woocommerce_orders | wc_orders | superstore | sample_superstore | global_superstore | online_retail | online_retail_ii | sales | sales_data | sales_data_sample
-- @column order_id text: order_number | order_no | invoice_no | invoice_number | invoice_id | invoice | Name beside Lineitem quantity | order
-- @column customer text optional: Email (Billing) | billing_email | customer_id | customer_email | email | customer_name | user_id
-- @column ordered_at date optional: order_date | invoice_date | created_at | date_created | order_time | date
-- @column product text optional: product_name | Lineitem name | item_name | Name beside Item Cost | Description beside StockCode | item | product_code | product_id | sku
-- @column quantity number optional: qty | quantity_ordered | Lineitem quantity | item_quantity | Quantity (- Refund) | units
-- A bare `Total` is not among these, since most exports put the whole order's total there.
-- @column amount number optional: sales | line_total | line_amount | item_total | Order Line (w/o tax) | Order Line Total | revenue | = {price} * {quantity}
-- @column price number unused: unit_price | price_each | Lineitem price | item_price | Item Cost
-- @column status text optional: order_status | financial_status
-- @column cancelled_at text optional: canceled_at
-- @column currency text optional: order_currency | currency_code
-- @column discount_on_order number optional: Discount Amount beside Lineitem price
-- @column refund_on_order number optional: Refunded Amount | Order Refund Amount beside Quantity
-- @column source_file text optional: = input_file_name()

-- `is_void` is NULL on a line without a status, which then goes the way of its order.
-- Phrases that leave an order standing, such as `partially refunded` and `cancellation declined`, are taken out first.
CREATE TEMPORARY VIEW order_lines AS
SELECT nullif(order_id, '') AS order_id, nullif(customer, '') AS customer, ordered_at,
       nullif(trim(replace(product, '\u00A0', ' ')), '') AS product, quantity, amount,
       nullif(status, '') AS status, nullif(currency, '') AS currency,
       cancelled_at <> '' AS is_cancelled, (amount < 0 OR quantity < 0) IS TRUE AS is_given_back,
       discount_on_order, refund_on_order, source_file,
       regexp_replace(lower(nullif(status, '')), '(partial(ly)?|partly|not)[ _-]+[a-z]+|(cancel(lation)?|refund|return)([ _-]+request)?[ _-]+(declined|rejected|failed|expired)', '~')
         RLIKE '(^|[^a-z])(cancell?[ae]d|void|refunded|returned|fail|expired|declined|rejected|trash|draft)|^(cancel(lation)?|refund|return)$|^(已取消|已退款|交易关闭)' AS is_void
FROM orders;

-- An export may give an order's own fields on its first line or on every line, so they are picked and never summed.
-- An order that only gives back, such as a credit note, is a return: it lowers revenue, and is no purchase.
-- The lines without an order number form one row, whose `weight` counts each as an order.
-- The status that speaks for an order is the greatest after a rank: 3 cancelled as a whole, 2 standing, 1 void.
CREATE TEMPORARY VIEW whole_orders AS
SELECT order_id, day, upper(currency) AS currency, substr(ranked_status, 2) AS status, is_return, amount, void_amount,
       discount, refund, lacks_amount, is_in_several_files, products, if(order_id IS NULL, lines, 1) AS weight,
       CASE WHEN contains(customer, '@') THEN lower(customer) WHEN lower(customer) <> 'guest' THEN replace(customer, '\u00A0', ' ') END AS customer,
       CASE WHEN order_id IS NULL THEN 'no order number'
            WHEN is_in_several_files AND (day <> last_day OR lower(customer) <> lower(last_customer))
            THEN raise_error(concat('the order number ', order_id, ' has different customers or dates in different files; ',
                                    'to keep each file\'s orders apart, pass --map \'order_id=concat(input_file_name(), COLUMN)\''))
            WHEN left(ranked_status, 1) <> '2' THEN lower(substr(ranked_status, 2)) END AS exclusion
FROM (SELECT order_id, count(*) AS lines, min(customer) AS customer, min(ordered_at) AS day, min(currency) AS currency,
             max(customer) AS last_customer, max(ordered_at) AS last_day,
             max(if(is_cancelled, concat('3', if(is_void, status, 'cancelled')), concat(if(is_void, '1', '2'), status))) AS ranked_status,
             bool_and(is_given_back) AS is_return, bool_or(amount IS NULL) AS lacks_amount,
             coalesce(sum(if(is_void, 0, amount)), 0) AS amount, sum(if(is_void, amount, NULL)) AS void_amount,
             max(discount_on_order) AS discount, max(refund_on_order) AS refund,
             NOT ${orders_is_one_file} AND min(crc32(source_file)) <> max(crc32(source_file)) AS is_in_several_files,
             collect_set(if(is_void OR is_given_back, NULL, product)) AS products
      FROM order_lines
      GROUP BY order_id) AS grouped;
