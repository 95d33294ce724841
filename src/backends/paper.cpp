#include "backends/paper.h"

#include "shader/glsl.h"
#include "shader/wgsl.h"

namespace anygemm {
namespace {

class PaperBuffer final : public Buffer {
 public:
  explicit PaperBuffer(u64 size) : size_(size) {}

  u64 size() const override { return size_; }
  u64 identity() const override { return reinterpret_cast<std::uintptr_t>(this); }

 private:
  u64 size_;
};

class PaperBackend final : public Backend {
 public:
  explicit PaperBackend(DeviceCaps caps) : caps_(std::move(caps)) {}

  DeviceCaps caps() const override { return caps_; }
  std::string source(const shader::Kernel& kernel) const override {
    return caps_.exclusive_writes ? shader::print_wgsl(kernel) : shader::print_glsl(kernel);
  }
  PipelinePtr compile(const shader::Kernel& /*kernel*/) override {
    return std::make_shared<Pipeline>();
  }
  BufferPtr allocate(u64 size) override { return std::make_shared<PaperBuffer>(size); }
  BufferPtr allocate_image(u32 /*width*/, u32 /*height*/) override { return allocate(0); }
  CommandsPtr bind(std::span<const Dispatch> /*dispatches*/,
                   std::span<const PipelinePtr> /*pipelines*/,
                   const ArgBuffers& /*buffers*/) override {
    return std::make_shared<Commands>();
  }

 private:
  DeviceCaps caps_;
};

}  // namespace

std::unique_ptr<Backend> paper_backend(const DeviceCaps& caps) {
  return std::make_unique<PaperBackend>(caps);
}

}  // namespace anygemm
