cp page.yaml sales.yaml
mkdir in
for day in $(seq -w 31); do printf 'shop,total\nwest,12.50\n' > "in/sales-2026-10-$day.csv"; done
