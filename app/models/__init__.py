"""What the commands that take a saved model share."""
