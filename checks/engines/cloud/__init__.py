"""What the engines of cloud services share."""
