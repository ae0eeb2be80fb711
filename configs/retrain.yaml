# The `retrain` flow. After changing the schedule, run `outlinevec down` and `outlinevec up`.
schedule: "0 3 * * *"  # cron; null for none
timezone: UTC

# `status` and `doctor` fail when no retraining has ended well this long after one was due, or when
# a source or feed has been failing for this long. Write null for never.
overdue_hours: 12
dead_feed_days: 14

# It trains when this many documents are new or edited since the last training, or when they bring
# this many new terms: words that the vocabulary lacks, and that three of them share.
min_new_documents: 20
min_new_terms: 10

# Each of these goes on from its champion. `champion` is the family of the best model of all.
families: [static, champion]
# Shares of the steps and of the learning rate that the family has in params.yaml.
steps_share: 0.5
learning_rate_share: 0.5
# At least this share of the training pairs comes from the new documents, the rest from the old.
new_share: 0.3
# A study is run again when the corpus then and now differ in this share of their texts.
retune_share: 0.3

# New documents that are unlike the corpus are quarantined. Write `screening: null` to take all.
screening:
  # Another language or noise: its share of known words is below this times the square of the
  # share in the corpus's own held-out text.
  known_words: 0.6
  # Word salad: how many times more known word pairs it has than its own words shuffled.
  word_order: 1.15
  # Padding: the share of its five-word runs that repeat an earlier one.
  repetition: 0.8
  # A flood: this many documents or more, and most of a source's batch, come from one template or
  # are off the subject. The second is judged like `known_words`, on pairs of words.
  flood_documents: 10
  flood_familiarity: 0.9
