"""What `train` says of the model that it made."""
