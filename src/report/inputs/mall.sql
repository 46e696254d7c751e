-- @input user: JData_User
-- @column user_id
-- @column age text
-- @column gender: sex
-- @column rank number: user_lv_cd
-- @column register_time date: user_reg_tm

-- @input product: JData_Product
-- @column product_id: sku_id
-- @column a1
-- @column a2
-- @column a3
-- @column category: cate
-- @column brand

-- @input comment: JData_Comment
-- @column deadline date: dt
-- @column product_id: sku_id
-- @column comment_num number
-- @column has_bad_comment
-- @column bad_comment_rate number

-- @input action: JData_Action
-- @column user_id
-- @column product_id: sku_id
-- @column time timestamp
-- @column model_id
-- @column type text
