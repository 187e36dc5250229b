"""Reading and writing files. No other package touches a codec."""
