#include "backends/vulkan/spirv.h"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include "core/error.h"

namespace anygemm::vulkan {

std::vector<u32> compile_glsl(const std::string& source) {
  [[maybe_unused]] static const bool initialised = glslang::InitializeProcess();

  glslang::TShader shader(EShLangCompute);
  const char* text = source.c_str();
  shader.setStrings(&text, 1);
  shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute, glslang::EShClientVulkan, 100);
  shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_1);
  shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_3);
  glslang::TProgram program;
  program.addShader(&shader);
  if (!shader.parse(GetDefaultResources(), 450, false, EShMsgDefault) ||
      !program.link(EShMsgDefault)) {
    fail(Status::Internal, "a generated kernel does not compile: ", shader.getInfoLog(),
         program.getInfoLog());
  }

  std::vector<u32> words;
  glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), words);
  return words;
}

}  // namespace anygemm::vulkan
