CREATE TABLE items AS
SELECT *, shipping_limit_date::DATE AS day, floor(price)::BIGINT AS band FROM items_file;

CREATE TABLE sellers AS SELECT * FROM sellers_file;
CREATE TABLE states AS SELECT * FROM states_file;
CREATE TABLE regions AS SELECT * FROM regions_file;
CREATE TABLE calendar AS SELECT * FROM calendar_file;
CREATE TABLE bands AS SELECT * FROM bands_file;

CREATE TABLE with_sellers AS SELECT * FROM items JOIN sellers USING (seller_id);
CREATE TABLE with_states AS SELECT * FROM with_sellers JOIN states USING (state);
CREATE TABLE with_regions AS SELECT * FROM with_states JOIN regions USING (region);
CREATE TABLE with_calendar AS SELECT * FROM with_regions JOIN calendar USING (day);
CREATE TABLE with_bands AS SELECT * FROM with_calendar JOIN bands USING (band);

CREATE TABLE totals AS
SELECT manager, season, segment, count(*) AS items, round(sum(price * commission), 2) AS fees FROM with_bands GROUP BY ALL;

COPY totals TO 'out/totals.csv';
