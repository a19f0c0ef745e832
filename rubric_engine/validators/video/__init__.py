"""What the validators of video projects share."""
