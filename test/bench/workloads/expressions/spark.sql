CREATE TABLE priced AS
SELECT
    round(CASE WHEN quantity >= 10 THEN unit_price * quantity::SMALLINT * 0.925 ELSE unit_price * quantity::SMALLINT END, 2)::DECIMAL(18,2) AS net,
    round(unit_price * quantity::SMALLINT * 0.19, 2)::DECIMAL(18,2) AS tax,
    upper(split_part(recipient, ' ', 2)) || ' ' || left(recipient, 1) || '. ' || lpad(shipment_id::STRING, 9, '0') AS label,
    add_months(shipped_at::DATE, 1) AS due,
    date_format(shipped_at, 'yyyy-MM') AS month,
    weekday(shipped_at) > 4 AS weekend,
    contains(recipient, 'ar') AS vowels
FROM shipments;
