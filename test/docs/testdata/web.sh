mkdir shop
cp -R "$EXAMPLES/shop/script.json" "$EXAMPLES/shop/in" shop
TOKEN=$(runnel token create app --role operator)
runnel serve &
