COPY (
    SELECT count(*) AS items, sum(order_item_id) AS numbers, sum(price + freight_value) AS total,
        max(seller_id) AS last_seller, max(shipping_limit_date)::DATE AS last_day
    FROM items
) TO 'out/totals.csv';
