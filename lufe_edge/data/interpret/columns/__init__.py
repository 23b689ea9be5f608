"""What each column is: a clock, a group, a measurement, or the label given away."""
