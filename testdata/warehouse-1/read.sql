SELECT * FROM shop.orders ORDER BY id;
SELECT * FROM notes;
SELECT * FROM shop.visits;
SELECT * FROM shop.goods;
SELECT * FROM shop.hours ORDER BY id;
SHOW TBLPROPERTIES shop.orders;
INSERT OVERWRITE shop.orders VALUES (3, 1, NULL, NULL, 'a/b', DATE '2024-01-31');
SELECT id FROM shop.orders ORDER BY id;
