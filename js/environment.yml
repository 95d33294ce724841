# What the npm package needs, on top of the environment in the root.
name: anygemm-js
channels:
  - conda-forge
dependencies:
  - emscripten 4.0.9
  - nodejs >=24 # The tests are TypeScript, and use Float16Array.
