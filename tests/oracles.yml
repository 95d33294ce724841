# Other projects' implementations, which the tests compare ours with. Only ./dev test needs them.
name: anygemm
channels:
  - conda-forge
dependencies:
  - gguf
  - onnx
  - onnxruntime * *cpu
  - pytorch-cpu
