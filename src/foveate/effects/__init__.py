"""What is done to a background or a subject, on small float32 pictures in 0..1."""
