# `target_exists`, `governor_exists` and `self_edge` are joined in for the check.
- type: expect_table_columns_to_match_set
  kwargs:
    column_set:
      [document, target, kind, text, governor, href, linked,
       target_exists, governor_exists, self_edge]
- type: expect_column_values_to_be_of_type
  kwargs: {column: target, type_: int32}
- type: expect_column_values_to_match_regex
  kwargs:
    column: kind
    regex: '^(?:title|heading[1-6]|toc|header_footer|style|list|inline_list|link|footnote|table|window[-+][1-9][0-9]*)$'
- type: expect_column_values_to_not_be_null
  kwargs: {column: text}
- type: expect_column_values_to_match_regex
  kwargs: {column: text, regex: '\S'}
- type: expect_column_values_to_be_in_set
  kwargs: {column: target_exists, value_set: [true]}
- type: expect_column_values_to_be_in_set
  kwargs: {column: governor_exists, value_set: [true]}
- type: expect_column_values_to_be_in_set
  kwargs: {column: self_edge, value_set: [false]}
- type: expect_compound_columns_to_be_unique
  kwargs: {column_list: [document, target, kind, text]}
