-- Dirty data for the checks of other tools. `orders` has 20 rows, and `returns` has none.
CREATE SCHEMA shop;
SET search_path = shop;

CREATE TABLE customers (id integer, region text, name varchar(20));
INSERT INTO customers VALUES (1, 'north', 'Ann'), (2, 'south', NULL), (2, 'north', 'Bo'), (NULL, 'east', 'Cy'), (3, NULL, 'Di'), (4, 'east', 'Ed');

CREATE TABLE orders (
    id integer, customer_id integer, region text, status text, amount numeric(10, 2),
    weight double precision, email varchar(60), code text, is_gift boolean, days_ago integer
);
INSERT INTO orders VALUES
    (1, 1, 'north', 'paid', 0, 0.1, 'ann@example.com', '12', true, 2),
    (1, 1, 'north', 'paid', 10, 0.2, 'ann@example.com', ' -7 ', false, 3),
    (1, 2, 'south', 'sent', 10.5, 0.3, 'bo@example.museum', '1.5', false, 3),
    (2, 2, 'north', 'sent', 20, 1, 'cy@example', '1,5', NULL, 4),
    (2, 3, NULL, 'PAID', 100, 2, 'é@example.fr', '50%', false, 5),
    (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
    (NULL, NULL, NULL, NULL, -5, 2.5, '', '', true, 6),
    (3, 9, 'west', 'lost', 30, 3, ' ', 'N/A', false, 7),
    (4, 9, 'west', 'lost', 30, 3, 'N/A', '2026-01-31', false, 8),
    (5, 8, 'east', 'lost', 40, 4, 'di@example.org', '31/01/2026', true, 9),
    (6, 4, 'east', 'paid ', 45.25, 4, 'ed@example.org', '01/31/2026', false, 9),
    (7, 4, 'north', 'it''s', 50, 5, 'fay@example.org', '23:59', false, 10),
    (8, 1, 'north', 'paid', 55, 5, 'gus@example.org', '10.0.0.256', false, 11),
    (9, 1, 'north', 'paid', 60, 6, 'HAL@EXAMPLE.ORG', '555-123-4567', false, 12),
    (10, NULL, 'south', 'paid', 65, 6, 'ivy@example.org', '123e4567-e89b-12d3-a456-426614174000', false, 13),
    (11, 2, 'south', 'sent', 70, 7, 'jo@example.org', '2026-01-31T10:00:00Z', true, 14),
    (12, 2, 'south', 'sent', 75, 7, 'kim@example.org', '12.50 EUR', false, 15),
    (13, 3, 'north', 'sent', 80, 8, NULL, '4111 1111 1111 1111', false, 16),
    (14, 3, 'north', 'sent', 85, 8, 'lu@example.org', 'fe80::1', false, 17),
    (15, 1, 'north', 'paid', NULL, 9, 'mo@example.org', '数据', false, 18);
ALTER TABLE orders ADD placed_at timestamptz, ADD due_at timestamp, ADD placed_on date,
    ADD born_on date, ADD score real, ADD note text, ADD "Sales Rep" text;
UPDATE orders SET
    placed_at = now() - days_ago * interval '24 hours',
    due_at = now() AT TIME ZONE 'UTC' + (5 - days_ago) * interval '24 hours',
    placed_on = (now() AT TIME ZONE 'UTC')::date - days_ago,
    born_on = DATE '2000-01-31' - days_ago,
    score = CASE id WHEN 15 THEN 'NaN'::real ELSE 0.1 END,
    "Sales Rep" = nullif(region, 'west');

CREATE TABLE returns (LIKE orders);
