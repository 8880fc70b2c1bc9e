echo '{"vehicle": "VAN-001", "speed": 51.5}' > readings.ndjson
TOKEN=$(runnel token create gateway --role operator)
runnel serve &
