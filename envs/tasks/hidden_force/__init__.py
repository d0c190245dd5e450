"""Tasks whose hidden state only force reveals. docs/hidden-force.md describes them."""
