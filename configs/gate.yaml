# A challenger becomes champion only if its mean MRR over the development retrieval tasks
# exceeds the champion's by more than this.
min_gain: 0.0
