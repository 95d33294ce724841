// What a graphics API must provide. A backend compiles, binds and records, and knows no GEMM.
#pragma once

#include <memory>
#include <span>

#include "core/error.h"
#include "plan/dispatch.h"
#include "shader/ir.h"

namespace anygemm {

/// The shape of an image. Each texel has four components of one type.
struct Texels {
  DType type = DType::F32;
  u32 dimensions = 2;
  u32 width = 1;
  u32 height = 1;
  u32 depth = 1;
  bool writable = true;
};

/// A buffer, or an image that stands in for one.
class Buffer {
 public:
  virtual ~Buffer() = default;
  virtual u64 size() const = 0;
  /// Equal for two objects that stand for the same buffer of the graphics API.
  virtual u64 identity() const = 0;
  virtual std::optional<Texels> texels() const { return std::nullopt; }
};

class Pipeline {
 public:
  virtual ~Pipeline() = default;
  /// What the driver says of its registers and spills, if it says anything.
  virtual std::string statistics() const { return {}; }
};

/// Dispatches, bound and ready to record. They keep their pipelines and buffers alive.
class Commands {
 public:
  virtual ~Commands() = default;
};

using BufferPtr = std::shared_ptr<const Buffer>;
using PipelinePtr = std::shared_ptr<const Pipeline>;
using CommandsPtr = std::shared_ptr<const Commands>;
using ArgBuffers = std::array<BufferPtr, kArgs>;

/// As much of a call as may be submitted at once.
struct Step {
  CommandsPtr commands;
  u64 work = 0;
};

/// All of a call. Each step waits for the one before.
using Job = std::vector<Step>;

/// Runs work in order. It may be used from several threads.
class Queue {
 public:
  virtual ~Queue() = default;

  /// Returns at once, and keeps the commands alive until they have run.
  virtual void run(const CommandsPtr& commands) = 0;
  /// Ends the submission that is being gathered.
  virtual void flush() = 0;
  virtual void write(const BufferPtr& buffer, u64 offset, std::span<const std::byte> data) = 0;
  /// Waits for all earlier work.
  virtual void read(const BufferPtr& buffer, u64 offset, std::span<std::byte> data) = 0;
  virtual void finish() = 0;
  /// Runs `count` calls, cycling through `calls` with a barrier after each, and returns the
  /// GPU's time for them all in microseconds.
  virtual double time(std::span<const Job> calls, u32 count) = 0;
};

/// It may be used from several threads.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual DeviceCaps caps() const = 0;
  virtual std::string source(const shader::Kernel& kernel) const = 0;
  virtual PipelinePtr compile(const shader::Kernel& kernel) = 0;
  /// What makes compiling quick in a later run. Restoring comes before any other use.
  virtual std::vector<std::string> save_kernels() const { return {}; }
  virtual void restore_kernels(const std::vector<std::string>& /*saved*/) {}
  virtual bool has_new_kernels() const { return false; }
  virtual BufferPtr allocate(u64 size) = 0;
  /// For packed weights. Only a backend whose caps have images is asked.
  virtual BufferPtr allocate_image(u32 /*width*/, u32 /*height*/) {
    fail(Status::Unsupported, "this backend has no images");
  }
  virtual CommandsPtr bind(std::span<const Dispatch> dispatches,
                           std::span<const PipelinePtr> pipelines, const ArgBuffers& buffers) = 0;
};

/// A device that the library opened for itself.
struct OwnDevice {
  std::unique_ptr<Backend> backend;
  std::unique_ptr<Queue> queue;
};

template <class Adapter>
const Adapter& device_at(const std::vector<Adapter>& adapters, u32 index) {
  require(index < adapters.size(), "device ", index, " was asked for, and the last is ",
          adapters.size() - 1);
  return adapters[index];
}

}  // namespace anygemm
