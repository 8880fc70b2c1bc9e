COPY items TO 'out/items.ndjson';
