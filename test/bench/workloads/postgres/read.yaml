params: {database: {type: string}}
nodes:
  items:
    r: {postgres: {url: "{database}", table: bench_items}}
  write_items:
    r: items
    w:
      url_template: out/items.csv
      add: {shipping_limit_date: "time.Format(r.shipping_limit_date, '2006-01-02 15:04:05')"}
