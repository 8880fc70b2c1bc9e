CREATE TABLE survey AS SELECT * FROM survey_file;

CREATE TABLE totals AS
SELECT c002,
    sum(c000) AS c000, sum(c010) AS c010, sum(c030) AS c030, sum(c040) AS c040, sum(c060) AS c060,
    sum(c070) AS c070, sum(c090) AS c090, sum(c100) AS c100, sum(c120) AS c120, sum(c130) AS c130,
    sum(c150) AS c150, sum(c160) AS c160, sum(c180) AS c180, sum(c190) AS c190, sum(c210) AS c210,
    sum(c220) AS c220, sum(c240) AS c240, sum(c250) AS c250, sum(c270) AS c270, sum(c280) AS c280
FROM survey GROUP BY c002;

COPY totals TO 'out/totals.csv';
