params:
  dataset: {type: string}
nodes:
  accounts:
    r:
      urls: [in/accounts.csv]
      columns: {id: int, owner: string, balance: decimal2, branch: int}
  keep:
    r: accounts
    w: {dataset: {name: "{dataset}", indexes: {by_id: id}}}
