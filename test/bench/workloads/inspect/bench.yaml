- name: inspect
  about: looking at two copies of 5M items, which differ in a few rows; the server's figures are for repeated requests
  driver: inspect
  inputs: [orders]
