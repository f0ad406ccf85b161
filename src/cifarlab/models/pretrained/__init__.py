"""Pretrained networks. Each is defined once, over a few operations with two implementations.

Stock Keras layers are what is saved and fine-tuned. An ONNX graph computes the frozen features:
it is ready in a second, without TensorFlow, where converting the Keras model takes half a minute.
"""
