# Reconciles the year's bank statements with the ledger, and publishes the
# journal once someone other than whoever started the run has approved it.
params:
  year: {type: int, default: 2026, doc: The year to reconcile.}
  tolerance: {type: decimal, default: "0.05", doc: The largest difference that still counts as a match.}

nodes:
  bank:
    desc: One statement a month, as the bank exports it
    r:
      urls: ["in/bank/{year}-*.csv"]
      csv: {separator: ";", decimal: ","}
      rejects: {max: 5}
      columns:
        day: {from: Buchungstag, type: date, format: 02.01.2006}
        ref: {from: Referenz, type: string}
        memo: {from: Text, type: string}
        amount: {from: Betrag, type: decimal2}
    checks:
      - {name: Every reference is unique, unique: [ref]}

  ledger:
    desc: What the accounts say was paid
    r:
      urls: ["in/ledger/{year}-*.csv"]
      columns: {entry: int, ref: string, amount: decimal2}

  pairs:
    desc: Each payment beside its ledger entry
    r: bank
    l: {table: ledger, on: [ref], join_type: left}
    w:
      fields:
        day: r.day
        ref: r.ref
        memo: r.memo
        month: time.Format(r.day, '2006-01')
        paid: r.amount
        booked: l.amount
        status: "!l.matched ? 'not booked' : r.amount - l.amount > {tolerance} || l.amount - r.amount > {tolerance} ? 'differs' : 'ok'"

  payments:
    desc: Payments by category
    r: pairs
    p:
      tag: category
      of: r.memo
      else: other
      first_match: [[rent, "(?i)miete"], [cloud, Hosting], [payroll, Gehalt], [travel, Flug|Hotel], [office, Büro], [sales, Rechnung]]
    checks:
      - {name: One row per payment, unique: [ref]}

  open_items:
    desc: Payments that the ledger does not explain
    r: payments
    w: {having: "w.status != 'ok'"}
    checks:
      - {name: Open items are under 5000, assert: "w.paid < 5000 && w.paid > -5000", else: warn}

  totals:
    desc: The year so far, by category
    r: payments
    p: {group_by: [category]}
    w: {fields: {payments: count(), paid: "sum(r.paid) ?? 0", booked: "sum(r.booked) ?? 0"}}
    checks:
      - {name: Totals add up to the statements, assert: sum(totals.paid) == sum(bank.amount)}
      - {name: One row per category, unique: [category]}

  journal:
    desc: The journal for the auditors
    start_policy: manual
    review: {show: [totals, open_items, bank.rejects], not_by: starter}
    r: payments
    w: {url_template: "out/journal-{year}.csv"}
