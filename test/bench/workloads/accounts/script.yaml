nodes:
  payments:
    r:
      urls: [in/payments.csv]
      columns: {account: int, branch: string, paid_at: datetime, amount: decimal2}

  accounts:
    r:
      urls: [in/accounts.csv]
      columns: {account: int, branch: string, opened: date}

  totals:
    r: accounts
    l: {table: payments, on: [account, branch], group: true}
    w:
      fields: {account: r.account, branch: r.branch, paid: "sum(l.amount) ?? 0", payments: count()}

  write:
    r: totals
    w: {url_template: out/totals.csv}
