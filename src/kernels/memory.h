#pragma once

#include "core/view.h"
#include "kernels/params.h"
#include "shader/builder.h"

namespace anygemm {

/// How a port is reached.
struct Home {
  Image image;
  DType type = DType::I32;  ///< Of an image's components. I32 stands for bare words.
  bool by_address = false;
};

/// A port as an array of words or of vectors of them, whether it is a buffer or an image.
class Memory {
 public:
  Memory(std::string_view name, Port port, shader::Type element, const Home& home);

  shader::Value load(const shader::Value& index) const;
  /// In an image, an element must be one texel.
  void store(const shader::Value& index, const shader::Value& words) const;
  /// Only for a buffer.
  const shader::Array& array() const { return array_; }

 private:
  shader::Value coordinates(const shader::Value& texel) const;
  shader::Values words_of(const shader::Value& texel) const;

  Home home_;
  shader::Type element_;
  shader::Array array_;
};

}  // namespace anygemm
