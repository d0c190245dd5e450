"""A whole method family in one folder: a linear policy that clones the expert from its pose alone."""
