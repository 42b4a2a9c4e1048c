"""What differs between two runs, which bases part two sets of words, and why two words are close."""
