cp page.yaml shop.yaml
printf 'customer,day,product,total\n17,2026-10-01,1,120.50\n' > orders.csv
printf 'id,category\n1,garden\n' > products.csv
cat > load.yaml <<'END'
nodes:
  orders: {r: {urls: [orders.csv], columns: {customer: int, day: date, product: int, total: decimal2}}}
  products: {r: {urls: [products.csv], columns: {id: int, category: string}}}
  keep_orders: {r: orders, w: {dataset: {name: orders, indexes: {by_customer: [customer, day]}}}}
  keep_products: {r: products, w: {dataset: {name: products, indexes: {by_id: [id]}}}}
END
runnel run load.yaml
