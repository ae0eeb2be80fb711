# When `champion` moves. Challenger and champion are both scored now, on the same development data.

# The challenger must gain on the mean of the benchmarks (without any: of the label-free tasks), on
# recent posts or on judged questions. The paired interval of that gain must lie above `min_gain`.
# `confidence` holds for a whole year, so the interval widens with each challenger.
confidence: 0.95
min_gain: 0.0

# Gains on recent posts may cost this much on the mean, all together, against any earlier champion.
max_setback: 0.02

# Judged questions refuse a challenger that is surely worse on them, or whose nDCG@10, summed over
# them, is this much lower. So the more there are, the smaller is the mean loss that refuses.
max_questions_lost: 2.0

# How much it may lose on any one set. For the best of all, this holds against the base model too.
tolerance: 0.03
# Adapting to one field costs some general similarity, and most on SICK's picture captions.
tolerances: {stsb: 0.05, sick: 0.05}

# The best of all keeps at least this share of the base model's mean on the similarity sets.
similarity_floor: 0.9

# Without retrieval benchmarks, its cosines must correlate this well with the base model's: the
# label-free verdict does not see what a model far from its base has lost on real queries.
agreement_floor: 0.7

# With `manual`, a challenger that passes waits for `outlinevec models promote`.
approval: automatic
