-- @title Who the users are

-- @use mall.user: user_id, age, gender, rank

-- A user who is listed twice counts once. The rows without an id form one group, which is left out.
CACHE TABLE kinds AS
SELECT is_known, age, gender, rank, count(*) AS users, sum(listings) AS listings
FROM (SELECT user_id IS NOT NULL AS is_known, max(age) AS age, min(gender) AS gender, max(rank) AS rank, count(*) AS listings
      FROM user GROUP BY user_id) AS listed
GROUP BY 1, 2, 3, 4;

-- Gender is a word, or JD's code for it.
CREATE TEMPORARY VIEW audience AS
SELECT if(age IS NULL OR age IN ('', '-1', '-1.0'), 'unknown', age) AS age,
       CASE WHEN word IN ('0', '0.0', 'm', '男') THEN 'male'
            WHEN word IN ('1', '1.0', 'f', '女') THEN 'female'
            WHEN word IN ('2', '2.0', '保密') THEN 'withheld'
            WHEN word IS NULL OR word IN ('', '-1', '-1.0', 'null') THEN 'unknown'
            ELSE word END AS gender,
       rank AS level, users, sum(users) OVER () AS everyone
FROM (SELECT *, lower(string(gender)) AS word FROM kinds WHERE is_known) AS known;

-- @result totals: At a glance
-- @chart figures
-- @percent with_known_age, with_known_gender
SELECT coalesce(sum(users), 0) AS users, round(sum(if(age = 'unknown', 0, users)) / sum(users), 4) AS with_known_age,
       round(sum(if(gender IN ('unknown', 'withheld'), 0, users)) / sum(users), 4) AS with_known_gender
FROM audience;

-- @result ages: Users by age band
-- @chart bar: users by age
-- @percent share
SELECT age, sum(users) AS users, round(sum(users) / min(everyone), 4) AS share
FROM audience
GROUP BY age
ORDER BY try_cast(regexp_extract(age, '([0-9]+)', 1) AS INT) NULLS LAST, age;

-- @result genders: Users by gender
-- @chart pie: users by gender
-- @percent share
SELECT gender, sum(users) AS users, round(sum(users) / min(everyone), 4) AS share
FROM audience
GROUP BY gender
ORDER BY 2 DESC, gender;

-- @result levels: Users by level
-- @chart bar: users by level
-- @percent share
SELECT level, sum(users) AS users, round(sum(users) / min(everyone), 4) AS share
FROM audience
GROUP BY level
ORDER BY level NULLS LAST;

-- @result left-out left-out: Rows of the user list that were not counted
SELECT coalesce(sum(if(is_known, 0, listings)), 0) AS without_id, coalesce(sum(if(is_known, listings - users, 0)), 0) AS repeated
FROM kinds;
