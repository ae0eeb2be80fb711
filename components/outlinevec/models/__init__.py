"""The model families. They need only torch, numpy and safetensors."""
