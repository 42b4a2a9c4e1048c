"""Finding words, concepts and bases."""
