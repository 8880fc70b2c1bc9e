nodes:
  load: {r: {urls: [/in/*.csv], columns: {n: int}}}
  kept: {r: load, w: {having: w.n >= 0}, checks: [{rows: {max: 2}, else: approve}]}
  parts: {start_policy: manual, r: kept, w: {url_template: '/out/{source}.csv'}}
  left: {start_policy: manual, r: kept, w: {fields: {n: r.n}}}
  right: {start_policy: manual, r: load, w: {fields: {n: r.n}}}
  both: {r: left, l: {table: right, on: [n]}, w: {fields: {n: r.n + l.n}}}
  save: {r: both, w: {url_template: /out/both.csv}}
