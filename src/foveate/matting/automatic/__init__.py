"""Closed-form matting of a mask that is too coarse for the refiner, with a trimap made from it."""
