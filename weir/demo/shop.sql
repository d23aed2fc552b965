-- A number from 0 up to 1 that is always the same for the same key and purpose.
CREATE TEMP MACRO chance(key, purpose) AS (hash(key::VARCHAR || purpose) % 1000000) / 1000000;
CREATE TEMP MACRO pick(options, key, purpose) AS
    options[1 + floor(chance(key, purpose) * len(options))::INT];
CREATE TEMP MACRO days_before(day) AS getvariable('planted') - day;

CREATE SCHEMA sales;

CREATE TABLE sales.countries AS
SELECT * FROM (VALUES
    ('DE', 'Germany', 'eu'), ('FR', 'France', 'eu'), ('US', 'United States', 'americas'),
    ('BR', 'Brazil', 'americas'), ('CN', 'China', 'asia'), ('JP', 'Japan', 'asia')
) AS countries (code, name, region);

CREATE TABLE sales.customers AS
SELECT
    id AS customer_id,
    'customer' || id || '@example.com' AS email,
    pick(['DE', 'FR', 'US', 'BR', 'CN', 'JP'], id, 'country') AS country,
    pick(['basic', 'basic', 'plus', 'business'], id, 'plan') AS plan
FROM range(1, 5001) AS ids (id);

CREATE TABLE sales.orders AS
WITH days AS (
    SELECT day::DATE AS dt
    FROM generate_series(getvariable('first_day'), getvariable('today'), INTERVAL 1 DAY) AS days (day)
), placed AS (
    SELECT
        dt,
        strftime(dt, '%y%m%d')::BIGINT * 10000
            + unnest(range((2000 + 450 * (isodow(dt) > 5)::INT + 120 * chance(dt, 'volume'))::INT))
            AS order_id,
    FROM days
), detailed AS (
    SELECT
        *,
        1 + floor(5000 * chance(order_id, 'customer'))::INT AS customer_id,
        pick(['web', 'web', 'app', 'store'], order_id, 'channel') AS channel,
    FROM placed
)
SELECT
    order_id,
    customer_id,
    -- Fault: a release of the app stopped sending most addresses.
    CASE
        WHEN days_before(dt) IN (1, 2) AND channel = 'app' AND chance(order_id, 'lost') < 0.6 THEN NULL
        WHEN chance(order_id, 'guest') > 0.004 THEN email
    END AS email,
    channel,
    country,
    region,
    -- Fault: a status that nobody announced.
    CASE
        WHEN days_before(dt) = 4 AND chance(order_id, 'hold') < 0.02 THEN 'on_hold'
        ELSE pick(['paid', 'paid', 'shipped', 'shipped', 'returned'], order_id, 'status')
    END AS status,
    (5 + 240 * chance(order_id, 'amount') ^ 2)::DECIMAL(10, 2) AS amount,
    dt + to_seconds(floor(86400 * chance(order_id, 'time'))) AS created_at,
    dt
FROM detailed
JOIN sales.customers USING (customer_id)
JOIN sales.countries ON code = country
-- Fault: one region's export did not arrive.
WHERE NOT (days_before(dt) = 9 AND region = 'eu')
ORDER BY order_id;

CREATE TABLE sales.payments AS
WITH paid AS (
    SELECT
        order_id + 500000000000 AS payment_id,
        order_id,
        pick(['card', 'card', 'wallet', 'transfer'], order_id, 'method') AS method,
        amount,
        strftime(dt, '%Y%m%d') AS ds
    FROM sales.orders
)
SELECT * FROM paid
UNION ALL
-- Fault: part of a load ran twice.
SELECT * FROM paid WHERE ds = strftime(getvariable('planted') - 1, '%Y%m%d') AND method = 'wallet';

-- A migration that is nearly right.
CREATE SCHEMA lake;

CREATE TABLE lake.countries AS FROM sales.countries;

CREATE TABLE lake.customers AS
SELECT
    customer_id,
    -- Faults: some addresses were lost, a plan was misspelt, and the last rows never arrived.
    CASE WHEN customer_id % 400 > 0 THEN email END AS email,
    country,
    if(plan = 'plus' AND customer_id % 100 = 7, 'Plus', plan) AS plan,
    getvariable('today') AS loaded_on
FROM sales.customers
WHERE customer_id <= 4997;

-- Views, for the lineage.
CREATE SCHEMA reports;

CREATE VIEW reports.paid_orders AS
SELECT orders.*, method FROM sales.orders JOIN sales.payments USING (order_id);

CREATE VIEW reports.daily_revenue AS
SELECT dt, method, sum(amount) AS revenue FROM reports.paid_orders GROUP BY ALL;

CREATE VIEW reports.revenue_by_plan AS
SELECT plan, sum(amount) AS revenue
FROM reports.paid_orders JOIN sales.customers USING (customer_id)
GROUP BY ALL;
