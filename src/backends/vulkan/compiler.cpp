#include "backends/vulkan/compiler.h"

#include <cstring>

#include "backends/vulkan/spirv.h"
#include "core/archive.h"
#include "core/text.h"

namespace anygemm::vulkan {

std::vector<u32> Compiler::spirv(const std::string& source) {
  const std::string key = concat(fingerprint(source), "/", source.size());
  std::unique_lock lock(mutex_);
  if (const auto known = modules_.find(key); known != modules_.end()) {
    std::vector<u32> words(known->second.size() / sizeof(u32));
    std::memcpy(words.data(), known->second.data(), words.size() * sizeof(u32));
    return words;
  }
  lock.unlock();
  std::vector<u32> words = compile_glsl(source);
  lock.lock();
  modules_[key].assign(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(u32));
  has_news_ = true;
  return words;
}

// The driver's own cache comes first, and then each key with its module.
void Compiler::restore(const std::vector<std::string>& saved) {
  const std::string_view drivers = saved.empty() ? std::string_view() : saved[0];
  const VkPipelineCacheCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                       .initialDataSize = drivers.size(),
                                       .pInitialData = drivers.data()};
  const Functions& vk = context_->vk();
  pipeline_cache_.emplace(
      Owned(context_->device(), info, vk.CreatePipelineCache, vk.DestroyPipelineCache));
  for (size_t i = 1; i + 1 < saved.size(); i += 2) modules_[saved[i]] = saved[i + 1];
}

std::vector<std::string> Compiler::save() const {
  const auto read = [&](size_t& size, void* data) {
    const VkResult result =
        context_->vk().GetPipelineCacheData(context_->device(), pipeline_cache(), &size, data);
    // Other threads' kernels may grow it between the two calls. The part that fits is still valid.
    if (result != VK_INCOMPLETE) check(result, "reading the pipeline cache");
  };
  size_t size = 0;
  read(size, nullptr);
  std::vector saved{std::string(size, '\0')};
  read(size, saved[0].data());
  saved[0].resize(size);

  const std::scoped_lock lock(mutex_);
  for (const auto& [key, module] : modules_) saved.insert(saved.end(), {key, module});
  return saved;
}

bool Compiler::has_news() const {
  const std::scoped_lock lock(mutex_);
  return has_news_;
}

}  // namespace anygemm::vulkan
