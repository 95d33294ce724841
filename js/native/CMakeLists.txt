# The library as WebAssembly, with JavaScript's WebGPU as its backend. Configure it with emcmake.
cmake_minimum_required(VERSION 3.25)
project(anygemm_js LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
file(READ ${root}/js/package.json package)
string(JSON version GET ${package} version)

file(GLOB_RECURSE library CONFIGURE_DEPENDS RELATIVE ${root}/src ${root}/src/*.cpp)
list(FILTER library EXCLUDE REGEX
  "^backends/(vulkan|webgpu/native)/|^api/abi_(vulkan|webgpu|own_devices)|^shader/glsl")
list(TRANSFORM library PREPEND ${root}/src/)
file(GLOB glue CONFIGURE_DEPENDS *.cpp)

add_executable(wasm ${library} ${glue})
target_include_directories(wasm PRIVATE ${root}/include ${root}/src)
target_compile_definitions(wasm PRIVATE ANYGEMM_VERSION="${version}")
target_compile_options(wasm PRIVATE -Oz -fwasm-exceptions -fvisibility=hidden
  -ffile-prefix-map=${root}= -Wall -Wextra -Wno-missing-field-initializers)
# Linking above -O1 runs Binaryen, and conda-forge pairs this Emscripten with too old a one.
target_link_options(wasm PRIVATE -O1 -fwasm-exceptions -lembind --no-entry -Wno-version-check
  -sASSERTIONS=0 -sERROR_ON_WASM_CHANGES_AFTER_LINK
  -sEXPORT_ES6 -sENVIRONMENT=web -sFILESYSTEM=0 -sINCOMING_MODULE_JS_API=instantiateWasm
  -sALLOW_MEMORY_GROWTH -sINITIAL_HEAP=1MB -sSTACK_SIZE=1MB -Wl,--stack-first
  -sDYNAMIC_EXECUTION=0) # Pages may forbid eval.
