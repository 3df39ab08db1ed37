"""Images as a training loop hands them out: arrays, tensors and the frameworks' own objects."""
