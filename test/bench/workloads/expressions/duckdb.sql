CREATE TABLE priced AS
SELECT
    round(CASE WHEN quantity >= 10 THEN unit_price * quantity::SMALLINT * 0.925 ELSE unit_price * quantity::SMALLINT END, 2)::DECIMAL(18,2) AS net,
    round(unit_price * quantity::SMALLINT * 0.19, 2)::DECIMAL(18,2) AS tax,
    upper(split_part(recipient, ' ', 2)) || ' ' || left(recipient, 1) || '. ' || lpad(shipment_id::STRING, 9, '0') AS label,
    (shipped_at::DATE + INTERVAL 1 MONTH)::DATE AS due,
    strftime(shipped_at, '%Y-%m') AS month,
    isodow(shipped_at) > 5 AS weekend,
    contains(recipient, 'ar') AS vowels
FROM shipments;
