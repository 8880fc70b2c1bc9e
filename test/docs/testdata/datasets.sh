mkdir -p in/2026-10
printf 'id,customer,total\n1,ann,12.50\n' > in/2026-10/orders.csv
runnel run page.yaml --set month=2026-10
printf 'speed\n50\n' > readings.csv
echo 'nodes: {read: {r: {urls: [readings.csv]}}, keep: {r: read, w: {dataset: readings}}}' > load.yaml
runnel run load.yaml
