nodes:
  payments:
    r:
      urls: [in/payments.csv]
      columns: {account: int, branch: string, paid_at: datetime, amount: decimal2}

  totals:
    r: payments
    p: {group_by: [account]}
    w:
      fields: {payments: count(), total: sum(r.amount), largest: max(r.amount)}

  write:
    r: totals
    w: {url_template: out/totals.csv}
