"""The experiments of the two papers. docs/papers.md describes them."""
