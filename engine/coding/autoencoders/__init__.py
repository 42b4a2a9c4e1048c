"""Sparse autoencoders that others trained, used with their own encoders."""
