"""Other people's models, as ONNX files."""
