# Other projects' implementations, which the tests compare ours with. Only ./dev test needs them.
name: anygemm
channels:
  - conda-forge
dependencies:
  - onnx
  - onnxruntime * *cpu
  - pytorch-cpu
  - transformers >=5
  - pkgconf
  - pip
  - pip:
      - gguf>=0.18 # conda-forge has none new enough for MXFP4.
