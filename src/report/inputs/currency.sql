-- @parameter currency = main: the one currency that is counted; `main` is the one with the most orders

CACHE TABLE currencies AS
SELECT currency AS counted_currency
FROM placed
WHERE exclusion IS NULL AND currency IS NOT NULL
GROUP BY currency
ORDER BY count(*) DESC, currency
LIMIT 1;

-- Amounts in different currencies are never added. `reason` says why an order of `placed` is left out.
CREATE TEMPORARY VIEW judged AS
SELECT *, coalesce(exclusion, CASE WHEN day IS NULL THEN 'no date'
                                   WHEN currency <> counted_currency THEN 'another currency' END) AS reason
FROM placed
CROSS JOIN (SELECT if('${currency}' = 'main', min(counted_currency), upper('${currency}')) AS counted_currency FROM currencies) AS chosen;
