"""What a dictionary encodes: words, or words, pieces or sentences in context, behind one interface."""
