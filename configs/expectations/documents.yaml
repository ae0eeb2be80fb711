# Great Expectations types with their arguments. `severity: warning` reports without stopping.
- type: expect_table_columns_to_match_set
  kwargs: {column_set: [document, content_hash, source, path, url, date, title]}
- type: expect_table_row_count_to_be_between
  kwargs: {min_value: 1}
- type: expect_column_values_to_not_be_null
  kwargs: {column: document}
- type: expect_column_values_to_be_unique
  kwargs: {column: document}
- type: expect_column_values_to_match_regex
  kwargs: {column: content_hash, regex: '^[0-9a-f]{64}$'}
# Copies are harmless, since `prepare` drops them, but many suggest a source listed twice.
- type: expect_column_values_to_be_unique
  kwargs: {column: content_hash, mostly: 0.8}
  severity: warning
