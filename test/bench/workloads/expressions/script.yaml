nodes:
  shipments:
    r:
      urls: [in/shipments.csv]
      columns: {shipment_id: int, recipient: string, quantity: int, unit_price: decimal2, weight: float, shipped_at: datetime}

  priced:
    r: shipments
    w:
      fields:
        net: "r.quantity >= 10 ? r.unit_price * r.quantity * 0.925 : r.unit_price * r.quantity"
        tax: r.unit_price * r.quantity * 0.19
        label: >-
          strings.ToUpper(strings.SplitPart(r.recipient, ' ', 2)) + ' ' + strings.Substring(r.recipient, 1, 1) + '. ' +
          strings.PadLeft(string(r.shipment_id), 9, '0')
        due: time.Add(date(r.shipped_at), 1, 'month')
        month: time.Format(r.shipped_at, '2006-01')
        weekend: time.ISOWeekday(r.shipped_at) > 5
        vowels: strings.Contains(r.recipient, 'ar')

  totals:
    r: priced
    p: {group_by: [month, weekend, vowels]}
    w:
      fields: {net: sum(r.net), tax: sum(r.tax), label: max(r.label), due: max(r.due)}

  write:
    r: totals
    w: {url_template: out/totals.csv}
