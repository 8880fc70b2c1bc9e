{ echo id,total; for id in $(seq 50); do echo "$id,$((id + 100))"; done; } > in.csv
echo 'nodes: {orders: {r: {urls: [in.csv]}}}' > orders.yaml
runnel run orders.yaml
