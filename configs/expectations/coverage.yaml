# One row, with a column per dependency kind: the share of sentences that have such a governor.
# Add the kinds that your corpus should have, so that a change of layout does not go unseen.
- type: expect_column_min_to_be_between
  kwargs: {column: window-1, min_value: 0.2}
- type: expect_column_min_to_be_between
  kwargs: {column: title, min_value: 0.8}
  severity: warning
- type: expect_column_min_to_be_between
  kwargs: {column: heading2, min_value: 0.05}
  severity: warning
- type: expect_column_min_to_be_between
  kwargs: {column: list, min_value: 0.01}
  severity: warning
- type: expect_column_min_to_be_between
  kwargs: {column: link, min_value: 0.01}
  severity: warning
