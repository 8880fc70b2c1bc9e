nodes:
  sales:
    r: {urls: [orders-2.csv], columns: {shop: string, total: "string?"}}
  shops:
    r: sales
    p: {group_by: [shop]}
    w: {fields: {sales: count()}}
    checks: [{rows: {min: 1}}]
  # It writes no file, since a run's paths stay those of the folder where it began.
  release:
    start_policy: manual
    review: {show: [sales], not_by: starter}
    r: shops
    w: {dataset: released}
