cp -R "$EXAMPLES/shop/script.json" "$EXAMPLES/shop/in" .
for _ in $(seq 12); do runnel run script.json; done
