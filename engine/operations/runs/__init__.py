"""Making, listing and exporting runs. A run joins a dictionary, its codes and their labels."""
