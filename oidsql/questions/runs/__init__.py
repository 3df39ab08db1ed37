"""What the questions share: a folder opened for queries, its views, slices and comparisons."""
