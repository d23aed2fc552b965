-- Tables that have no rules, for watch to find the faults in. It follows shop.sql.
CREATE SCHEMA ops;

CREATE TEMP MACRO daily(usual, weekend, purpose) AS TABLE
SELECT
    id,
    dt,
    dt + to_seconds(floor(43200 * (chance(id, purpose || 'am') + chance(id, purpose || 'pm')))) AS moment
FROM (
    SELECT
        day::DATE AS dt,
        strftime(day, '%y%m%d')::BIGINT * 10000 + unnest(range(
            (usual * if(isodow(day) > 5, weekend, 1) * (1 + 0.08 * chance(day, purpose)))::INT
        )) AS id
    FROM generate_series(getvariable('first_day'), getvariable('today'), INTERVAL 1 DAY) AS days (day)
);

CREATE TABLE ops.shipments AS
SELECT
    id AS shipment_id,
    moment AS shipped_at,
    pick(['Hamburg', 'Hamburg', 'Lyon', 'Reno', 'Reno', 'Osaka'], id, 'depot') AS depot,
    pick(['standard', 'standard', 'standard', 'express'], id, 'service') AS service,
    -- Fault: postcodes lost their leading zeros in a spreadsheet, and became numbers.
    lpad(floor(99999 * chance(id, 'postcode'))::INT::VARCHAR, 5, '0')
        || if(days_before(dt) = 12, '.0', '') AS postcode,
    round(0.2 + 12 * chance(id, 'weight') ^ 3, 2) AS weight_kg
FROM daily(900, 0.4, 'shipments')
-- Fault: one depot's scanner stopped sending.
WHERE NOT (days_before(dt) = 1 AND depot = 'Lyon');

CREATE TABLE ops.refunds AS
SELECT
    id AS refund_id,
    moment AS refunded_at,
    pick(['card', 'card', 'wallet', 'transfer'], id, 'provider') AS provider,
    pick(['damaged', 'late', 'wrong size', 'wrong size', 'unwanted'], id, 'why') AS reason,
    -- Fault: one provider began to send cents.
    ((8 + 150 * chance(id, 'refund') ^ 2)
        * if(days_before(dt) = 1 AND provider = 'wallet', 100, 1))::DECIMAL(12, 2) AS amount
FROM daily(400, 0.7, 'refunds');

CREATE TABLE ops.page_views AS
WITH views AS (
    SELECT
        id AS view_id,
        moment AS viewed_at,
        pick(['ios', 'android', 'desktop', 'desktop'], id, 'platform') AS platform,
        pick(['home', 'search', 'product', 'product', 'basket'], id, 'page') AS page,
        -- Fault: a release for Android dropped the session.
        if(days_before(dt) = 6 AND platform = 'android', NULL, md5((id // 4)::VARCHAR)) AS session_id,
        (120 + 900 * chance(id, 'load') ^ 2)::INT AS load_ms
    FROM daily(1200, 1.3, 'views')
)
FROM views
UNION ALL
-- Fault: a day was loaded twice.
FROM views WHERE days_before(viewed_at::DATE) = 19;

CREATE TABLE ops.support_tickets AS
SELECT
    id AS ticket_id,
    moment AS opened_at,
    pick(['email', 'chat', 'chat', 'phone'], id, 'contact') AS contact,
    pick(['low', 'normal', 'normal', 'normal', 'high'], id, 'urgency') AS urgency
FROM daily(250, 0.5, 'tickets');
