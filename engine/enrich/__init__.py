"""Methods that move word vectors towards a knowledge graph.

A figure beside a rule is the Spearman correlation lost without it, on the development pairs of MEN or SimVerb or on
held-out edges. "Disjoint" means that the rated words had no edges. docs/methods/enrichment.md has the conditions.
"""
