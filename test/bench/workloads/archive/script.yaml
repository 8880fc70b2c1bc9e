params:
  file: {type: string}

nodes:
  reviews:
    r:
      urls: ["in/{file}"]
      member: reviews/*.ndjson
      allow_duplicates: true
      columns:
        user_id: {from: user.id, type: string}
        stars: int
        at: datetime
        text: string

  # No peer reads a tar, so the archive states its own totals.
  stated:
    r: {urls: ["in/{file}"], member: totals.json, columns: {reviews: int, stars: int}}

  by_stars:
    r: reviews
    p: {group_by: [stars]}
    w: {fields: {reviews: count(), given: sum(r.stars)}}
    checks:
      - assert: sum(by_stars.reviews) == sum(stated.reviews)
      - assert: sum(by_stars.given) == sum(stated.stars)

  write:
    r: by_stars
    w: {url_template: out/stars.csv}
