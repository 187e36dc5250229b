"""From a coarse mask or a trimap to the subject's alpha and its estimate_foreground colour."""
