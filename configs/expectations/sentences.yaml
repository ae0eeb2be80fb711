# `document_exists` is joined in for the check.
- type: expect_table_columns_to_match_set
  kwargs: {column_set: [document, index, text, role, document_exists]}
- type: expect_column_values_to_be_of_type
  kwargs: {column: index, type_: int32}
- type: expect_column_values_to_not_be_null
  kwargs: {column: text}
- type: expect_column_values_to_match_regex
  kwargs: {column: text, regex: '\S'}
- type: expect_column_values_to_be_in_set
  kwargs:
    column: role
    value_set: [title, heading, body, list_item, table, caption, code, footnote]
- type: expect_compound_columns_to_be_unique
  kwargs: {column_list: [document, index]}
- type: expect_column_values_to_be_in_set
  kwargs: {column: document_exists, value_set: [true]}
