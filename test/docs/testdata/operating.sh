printf 'region,paid\nwest,12.50\n' > payments.csv
cat > month.yaml <<'END'
nodes:
  payments: {r: {urls: [payments.csv]}}
  publish: {start_policy: manual, review: {not_by: starter}, r: payments, w: {url_template: out/payments.csv}}
END
