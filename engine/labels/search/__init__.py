"""Finding bases from a description: what the description asks for, what each base is known by, and the score."""
