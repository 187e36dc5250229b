"""The default solver: convolutional sparse coding, unrolled into learnt steps (LISTA)."""
