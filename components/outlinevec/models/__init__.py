"""The model families. Those of the papers need only torch, numpy and safetensors."""
