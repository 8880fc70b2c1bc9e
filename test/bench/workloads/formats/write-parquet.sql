COPY items TO 'out/items.parquet' (COMPRESSION snappy);
