# Everything that ./dev needs to build, test and lint anygemm.
name: anygemm
channels:
  - conda-forge
dependencies:
  # Build
  - cxx-compiler
  - cmake >=3.25
  - ninja
  - python 3.12.*
  # The library
  - libvulkan-headers >=1.4
  - vulkan-memory-allocator >=3.1
  - glslang >=16
  # The command and the Python package
  - cli11
  - nlohmann_json
  - fmt
  - nanobind
  - numpy
  - ml_dtypes
  # A GPU for machines without one, and the checks on our use of it
  - libvulkan-loader
  - mesa-lavapipe >=26.2
  - vulkan-validation-layers
  - spirv-tools
  # Tests and examples
  - gtest
  - pytest
  - safetensors
  - huggingface_hub
  # Lint
  - clang-tools 22.*
  - clang 22.* # For the headers that clang-tidy needs.
  - ruff
  - mypy
  - shellcheck
  # wgpu-native, with the standard webgpu.h that conda-forge's build lacks
  - pip
  - pip:
      - wgpu==0.33.0
