"""Train with every sensor feature; ship a fixed-point classifier that reads only k of them."""
