COPY items TO 'out/items.csv.gz';
