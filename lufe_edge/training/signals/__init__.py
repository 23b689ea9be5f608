"""Training on raw samples: the host computes every window feature, the chip only those selected."""
