nodes:
  fresh:
    r: {dataset: {name: orders, new: true}}
  counted:
    r: fresh
    p: {group_by: [shop]}
    w: {fields: {orders: count(), total: sum(r.total)}}
  keep:
    r: counted
    w: {dataset: counts}
