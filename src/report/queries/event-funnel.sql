-- @title The funnel through a log of events
-- @about A user reaches a step by doing all the steps up to it in order, within the window from the first.
-- @parameter steps = view,cart,checkout,purchase: up to eight events, in order
-- @parameter window = 7 days: the time allowed from the first step, such as 30 minutes

-- @input events: event_log | event
-- @column user_id text: user | customer_id | visitor_id | distinct_id | user_pseudo_id
-- @column event text: event_name | event_type | action | type
-- @column time timestamp: event_time | timestamp | occurred_at | created_at | ts | date

SET names = split(lower(trim('${steps}')), ' *, *');

-- Events of one instant count in the order of the steps.
SET earlier = (PARTITION BY user_id ORDER BY time, step ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING);

-- An event that is several steps has the number of the first.
CACHE TABLE steps AS
SELECT place + 1 AS place, name, array_position(${names}, name) AS step
FROM (SELECT posexplode(if(size(${names}) <= 8, ${names}, raise_error('a funnel may have up to eight steps'))) AS (place, name)) AS given;

CREATE TEMPORARY VIEW numbered AS
SELECT nullif(user_id, '') AS user_id, event, time, array_position(${names}, lower(event)) AS step FROM events;

-- `start_N` is the latest time at which a user began a run of the first N steps that ended before this event.
-- The latest start is the one that leaves the most of the window.
CACHE TABLE depths AS
WITH hits AS (SELECT user_id, time, step FROM numbered WHERE step > 0 AND user_id IS NOT NULL AND time IS NOT NULL),
marked AS (
  SELECT *, step = array_position(${names}, get(${names}, 1)) AS is_2, step = array_position(${names}, get(${names}, 2)) AS is_3,
            step = array_position(${names}, get(${names}, 3)) AS is_4, step = array_position(${names}, get(${names}, 4)) AS is_5,
            step = array_position(${names}, get(${names}, 5)) AS is_6, step = array_position(${names}, get(${names}, 6)) AS is_7,
            step = array_position(${names}, get(${names}, 7)) AS is_8
  FROM hits
),
after_1 AS (SELECT *, max(if(step = 1, time, NULL)) OVER ${earlier} AS start_1 FROM marked),
after_2 AS (SELECT *, max(if(is_2, start_1, NULL)) OVER ${earlier} AS start_2 FROM after_1),
after_3 AS (SELECT *, max(if(is_3, start_2, NULL)) OVER ${earlier} AS start_3 FROM after_2),
after_4 AS (SELECT *, max(if(is_4, start_3, NULL)) OVER ${earlier} AS start_4 FROM after_3),
after_5 AS (SELECT *, max(if(is_5, start_4, NULL)) OVER ${earlier} AS start_5 FROM after_4),
after_6 AS (SELECT *, max(if(is_6, start_5, NULL)) OVER ${earlier} AS start_6 FROM after_5),
after_7 AS (SELECT *, max(if(is_7, start_6, NULL)) OVER ${earlier} AS start_7 FROM after_6),
reached AS (
  SELECT max(CASE WHEN size(${names}) >= 8 AND is_8 AND time <= start_7 + INTERVAL ${window} THEN 8
                  WHEN size(${names}) >= 7 AND is_7 AND time <= start_6 + INTERVAL ${window} THEN 7
                  WHEN size(${names}) >= 6 AND is_6 AND time <= start_5 + INTERVAL ${window} THEN 6
                  WHEN size(${names}) >= 5 AND is_5 AND time <= start_4 + INTERVAL ${window} THEN 5
                  WHEN size(${names}) >= 4 AND is_4 AND time <= start_3 + INTERVAL ${window} THEN 4
                  WHEN size(${names}) >= 3 AND is_3 AND time <= start_2 + INTERVAL ${window} THEN 3
                  WHEN is_2 AND time <= start_1 + INTERVAL ${window} THEN 2
                  WHEN step = 1 THEN 1 END) AS depth,
         bit_or(shiftleft(1, int(step))) AS steps_seen
  FROM after_7
  GROUP BY user_id
)
SELECT depth, count(*) AS users, bit_or(steps_seen) AS steps_seen FROM reached GROUP BY depth;

-- A step that nobody ever took is more likely misspelt than shunned.
CREATE TEMPORARY VIEW funnel AS
SELECT place, if(bit_or(steps_seen & shiftleft(1, int(step))) > 0, name, concat(name, ' (never occurs)')) AS name,
       coalesce(sum(if(depth >= place, users, 0)), 0) AS users
FROM steps LEFT JOIN depths ON true
GROUP BY place, name;

-- @result totals: At a glance
-- @chart figures
-- @percent conversion
SELECT max(users) AS started, min(users) AS finished, round(try_divide(min(users), max(users)), 4) AS conversion FROM funnel;

-- @result steps: Users at each step
-- @chart funnel: users by step
-- @percent drop_off_rate, conversion
SELECT name AS step, users, users_before - users AS users_lost,
       round(try_divide(users_before - users, users_before), 4) AS drop_off_rate, round(try_divide(users, started), 4) AS conversion
FROM (SELECT *, lag(users) OVER (ORDER BY place) AS users_before, max(users) OVER () AS started FROM funnel) AS compared
ORDER BY place;

-- @result left-out left-out: Events that are not in the funnel
SELECT CASE WHEN step > 0 THEN 'no user or time' ELSE 'not a step' END AS reason, event, count(*) AS events
FROM numbered
WHERE (step > 0 AND user_id IS NOT NULL AND time IS NOT NULL) IS NOT TRUE
GROUP BY 1, 2
ORDER BY events DESC, reason, event;
