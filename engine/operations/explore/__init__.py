"""Looking up a run's bases, words and concepts."""
