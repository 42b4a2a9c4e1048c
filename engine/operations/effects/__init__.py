"""What bases do: the model runs on with its rows changed."""
