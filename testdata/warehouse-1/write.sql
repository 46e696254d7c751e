-- Stoa 0.1.0 wrote the folder `warehouse` in format 1 with this script. Never write it again: each later version must read it.
--   stoa --warehouse warehouse --mount obs://exports=exports write.sql
CREATE DATABASE shop COMMENT 'a sample';
USE shop;
SET TIME ZONE '+08:00';

CREATE TABLE orders (id BIGINT COMMENT 'the key', price DECIMAL(8, 2), tags ARRAY<STRING>, placed TIMESTAMP)
PARTITIONED BY (region STRING, day DATE) STORED AS PARQUET COMMENT 'all orders' TBLPROPERTIES ('team' = 'bi');
INSERT INTO orders VALUES
  (1, 9.5, array('a', NULL), TIMESTAMP '2024-01-31 07:00:00', 'a/b', DATE '2024-01-31'),
  (2, NULL, NULL, NULL, NULL, DATE '2024-02-01');

CREATE TABLE default.notes (id INT, note STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t';
INSERT INTO default.notes VALUES (1, ''), (2, NULL);

CREATE TABLE visits (name STRING, at TIMESTAMP) USING csv OPTIONS (header true);
INSERT INTO visits VALUES ('a, "b"', TIMESTAMP '2024-01-31 07:00:00');

CREATE EXTERNAL TABLE goods (id INT, name STRING) PARTITIONED BY (dt INT)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION 'obs://exports';
ALTER TABLE goods DROP PARTITION (dt = 2);
ALTER TABLE goods ADD PARTITION (dt = 3) LOCATION 'obs://exports/late';

CREATE VIEW hours (id, hour) AS SELECT * FROM (SELECT id, hour(placed) AS h FROM orders);
