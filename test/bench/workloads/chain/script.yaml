nodes:
  items:
    r:
      urls: [in/items.csv]
      columns:
        order_id: string
        order_item_id: int
        product_id: string
        seller_id: string
        shipping_limit_date: datetime
        price: decimal2
        freight_value: decimal2
    w:
      add: {day: date(r.shipping_limit_date), band: int(r.price)}

  sellers:
    r: {urls: [in/sellers.csv], columns: {seller_id: string, state: string, commission: decimal2}}
  states:
    r: {urls: [in/states.csv], columns: {state: string, region: string}}
  regions:
    r: {urls: [in/regions.csv], columns: {region: string, manager: string}}
  calendar:
    r: {urls: [in/calendar.csv], columns: {day: date, season: string}}
  bands:
    r: {urls: [in/bands.csv], columns: {band: int, segment: string}}

  with_sellers:
    r: items
    l: {table: sellers, on: [seller_id], join_type: inner}
  with_states:
    r: with_sellers
    l: {table: states, on: [state], join_type: inner}
  with_regions:
    r: with_states
    l: {table: regions, on: [region], join_type: inner}
  with_calendar:
    r: with_regions
    l: {table: calendar, on: [day], join_type: inner}
  with_bands:
    r: with_calendar
    l: {table: bands, on: [band], join_type: inner}

  totals:
    r: with_bands
    p: {group_by: [manager, season, segment]}
    w:
      fields: {items: count(), fees: sum(r.price * r.commission)}

  write:
    r: totals
    w: {url_template: out/totals.csv}
