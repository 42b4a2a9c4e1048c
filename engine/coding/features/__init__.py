"""Features that come as examples alone, in the files of other tools."""
