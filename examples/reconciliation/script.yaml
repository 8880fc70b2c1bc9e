# A month-end reconciliation of a bank statement against three ledger exports.
#
#   runnel run script.yaml      stops at the gate
#   runnel review 1 report      shows what is about to be published
#   runnel approve 1 report     writes the workbook; it takes a second person
#   runnel test script.yaml     runs the cases in tests/
#
# The files in in/ are made up, by `go run generate.go`.
params:
  period: {default: "2026-09", doc: The month to reconcile.}
  dir: {default: in, doc: The folder that has a folder for each month.}

nodes:
  bank:
    desc: The statement, as a German bank exports it
    r:
      urls: ["{dir}/{period}/bank.csv"]
      csv: {decimal: ","}
      rejects: {max: 5}
      columns:
        day: {from: Buchungstag, type: date, format: 02.01.2006}
        ref: {from: Referenz, type: "string?"}
        memo: {from: Text, type: string}
        amount: {from: Betrag, type: decimal2}

  ledger_files:
    r:
      urls: ["{dir}/{period}/ledger_*.csv"]
      expect_files: 3
      source: origin
      columns: {entry: string, date: date, ref: "string?", memo: string, amount: decimal2}

  ledger:
    desc: The exports overlap, so keep each entry once
    r: ledger_files
    p: {distinct: [entry], must_agree: [date, ref, amount]}

  pairs:
    desc: Pair by reference; a blank one matches nothing
    r: bank
    l: {table: ledger, on: [ref], join_type: full, expect: one_to_one}
    w:
      fields:
        ref: r.ref ?? l.ref
        memo: r.memo ?? l.memo
        origin: l.origin
        month: time.Format(r.day ?? l.date, '2006-01')
        paid: r.amount
        booked: l.amount
        status: "!l.matched ? 'bank_only' : !r.matched ? 'ledger_only' : r.amount != l.amount ? 'differs' : 'ok'"

  tagged:
    desc: Give each row exactly one category
    r: pairs
    p:
      tag: category
      of: r.memo
      first_match: [[rent, (?i)miete], [cloud, AWS], [payroll, Gehalt], [travel, Lufthansa|Hotel], [sales, invoice]]
      else: other

  open_items:
    r: tagged
    w: {having: w.status != 'ok'}

  totals:
    r: tagged
    p: {group_by: [month, category]}
    w: {fields: {n: count(), paid: "sum(r.paid) ?? 0", booked: "sum(r.booked) ?? 0"}}
    checks:
      - sum(totals.paid) == sum(bank.amount)
      - sum(totals.booked) == sum(ledger.amount)

  report:
    start_policy: manual
    review: {show: [totals, open_items, bank.rejects, ledger.dropped], not_by: starter}
    r: {tables: [totals, open_items, bank.rejects]}
    w: {url_template: "out/{period}/reconciliation.xlsx"}
