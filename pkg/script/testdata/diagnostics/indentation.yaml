nodes:
  a:
    desc: {folder}
    type: file_table
   w: {name: a}
