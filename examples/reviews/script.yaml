# Samples users from a tar of NDJSON files, without unpacking it. Writes their
# reviews and, side by side with that, those of them who have gone quiet.
#
#   go run ./generate
#   go run ../../cmd/runnel run script.yaml --set users=500 --set since=2025-06-01

params:
  archive: {default: in/reviews.tar}
  users: {type: int, default: 1000}
  since: {default: "2025-01-01"}

# Mail goes out once the settings have smtp and mail_from.
notify:
  - {on: failure, email: data-team@example.com}

nodes:
  users:
    r:
      urls: ["{archive}"]
      member: users.ndjson
      columns:
        user_id: {from: id, type: int}
        name: string
        city: {from: address.city, type: string?}

  reviews:
    r:
      urls: ["{archive}"]
      member: reviews.ndjson
      columns:
        review_id: {from: id, type: int}
        user_id: {from: user.id, type: int}
        at: datetime
        stars: int
        text: string

  chosen:
    r: users
    p: {sample: {count: "{users|number}", seed: 1}}

  their_reviews:
    r: reviews
    l: {table: chosen, on: [user_id], join_type: semi}

  write_reviews:
    r: their_reviews
    w: {url_template: out/reviews.ndjson.gz}

  recent_reviews:
    r: reviews
    w:
      fields: {user_id: r.user_id, at: r.at}
      having: w.at >= time.Parse("2006-01-02", "{since}")

  quiet_users:
    r: chosen
    l: {table: recent_reviews, on: [user_id], join_type: anti}

  write_quiet_users:
    r: quiet_users
    w: {url_template: out/quiet_users.csv}
