const names: Record<string, string> = {
  file_table: "read",
  table_table: "transform",
  table_lookup_table: "lookup",
  table_file: "write",
  distinct_table: "distinct",
  tag_and_denormalize: "tag",
  py_calc: "python",
  postgres_table: "read postgres",
  kafka_table: "read kafka",
  dataset_table: "read dataset",
  table_postgres: "write postgres",
  table_cassandra: "write cassandra",
  table_dataset: "write dataset",
};

/** kindName is a short word for a node's kind. A kind that is not listed has one already. */
export const kindName = (kind: string) => names[kind] ?? kind.replaceAll("_", " ");
