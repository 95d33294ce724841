#include "host_backend.h"

#include "shader/wgsl.h"

namespace anygemm::js {
namespace {

constexpr u32 kStorageUsage = 0x80;

/// A JavaScript exception would skip our handlers, so the host returns its failures.
template <class... Args>
val call(const val& host, const char* method, const Args&... args) {
  const val outcome = host.call<val>(method, args...);
  const auto status = static_cast<Status>(outcome["status"].as<u32>());
  if (status != Status::Ok) throw Error(status, outcome["value"].as<std::string>());
  return outcome["value"];
}

template <class T>
val bytes_of(std::span<const T> items) {
  return val(emscripten::typed_memory_view(items.size_bytes(),
                                           reinterpret_cast<const uint8_t*>(items.data())));
}

class HostBuffer : public Buffer {
 public:
  HostBuffer(const val& host, val buffer, u64 size)
      : handle(std::move(buffer)), size_(size), id_(call(host, "identify", handle).as<u32>()) {}

  u64 size() const override { return size_; }
  u64 identity() const override { return id_; }

  const val handle;

 private:
  u64 size_;
  u32 id_;
};

class OwnBuffer final : public HostBuffer {
 public:
  OwnBuffer(const val& host, val buffer, u64 size)
      : HostBuffer(host, std::move(buffer), size), host_(host) {}
  ~OwnBuffer() override { host_.call<void>("release", handle); }

 private:
  val host_;
};

struct HostPipeline final : Pipeline {
  explicit HostPipeline(const shader::Kernel& kernel) : signature(kernel) {}

  webgpu::Signature signature;
  val handle;
};

struct HostCommands final : Commands {
  val dispatches = val::array();
  ArgBuffers buffers;
  BufferPtr uniforms;
};

val binding_of(const BufferPtr& buffer, u64 offset, u64 size) {
  return object_of({{"buffer", to_js(buffer)}, {"offset", number(offset)}, {"size", number(size)}});
}

}  // namespace

std::string HostBackend::source(const shader::Kernel& kernel) const {
  return shader::print_wgsl(kernel);
}

PipelinePtr HostBackend::compile(const shader::Kernel& kernel) {
  const auto pipeline = std::make_shared<HostPipeline>(kernel);
  const val types = val::array();
  for (u32 i = 0; i < pipeline->signature.storage_count(); ++i) {
    types.call<void>("push",
                     val(pipeline->signature.is_writable(i) ? "storage" : "read-only-storage"));
  }
  types.call<void>("push", val("uniform"));
  pipeline->handle = call(host_, "compile", source(kernel), types);
  return pipeline;
}

BufferPtr HostBackend::allocate(u64 size) {
  return std::make_shared<OwnBuffer>(host_, call(host_, "allocate", number(size)), size);
}

CommandsPtr HostBackend::bind(std::span<const Dispatch> dispatches,
                              std::span<const PipelinePtr> pipelines, const ArgBuffers& buffers) {
  const auto pipeline_of = [&](const Dispatch& dispatch) -> const HostPipeline& {
    return static_cast<const HostPipeline&>(*pipelines[dispatch.kernel]);
  };
  std::vector<u32> words;
  for (const Dispatch& dispatch : dispatches) {
    pipeline_of(dispatch).signature.append_uniforms(dispatch, words);
  }
  const auto commands = std::make_shared<HostCommands>();
  commands->buffers = buffers;
  commands->uniforms = std::make_shared<OwnBuffer>(
      host_, call(host_, "uniforms", bytes_of<u32>(words)), words.size() * sizeof(u32));

  constexpr u64 kBytes = webgpu::Signature::kUniformBytes;
  for (u32 index = 0; const Dispatch& dispatch : dispatches) {
    const HostPipeline& pipeline = pipeline_of(dispatch);
    std::vector<val> bindings;
    for (u32 i = 0; i < pipeline.signature.storage_count(); ++i) {
      const Range& range = pipeline.signature.range(i, dispatch);
      bindings.push_back(
          binding_of(buffers.at(static_cast<size_t>(range.arg)), range.offset, range.size));
    }
    bindings.push_back(binding_of(commands->uniforms, index * kBytes, kBytes));
    commands->dispatches.set(
        index++, call(host_, "bind", pipeline.handle, val::array(bindings), dispatch.groups));
  }
  return commands;
}

BufferPtr HostBackend::wrap(const Field& buffer) const {
  Fields properties(buffer);
  const Field usage = properties["usage"];
  buffer.expect(usage && (usage.as<u32>() & kStorageUsage) != 0, "a GPUBuffer with STORAGE usage");
  return std::make_shared<HostBuffer>(host_, buffer.value(), properties["size"].as<u64>());
}

void HostBackend::write(const BufferPtr& buffer, u64 offset,
                        std::span<const std::byte> data) const {
  call(host_, "write", to_js(buffer), number(offset), bytes_of(data));
}

val to_js(const BufferPtr& buffer) { return static_cast<const HostBuffer&>(*buffer).handle; }

val to_js(const PipelinePtr& pipeline) {
  return static_cast<const HostPipeline&>(*pipeline).handle;
}

val to_js(const Job& job) {
  const val steps = val::array();
  for (const Step& step : job) {
    steps.call<void>("push", static_cast<const HostCommands&>(*step.commands).dispatches);
  }
  return steps;
}

}  // namespace anygemm::js
