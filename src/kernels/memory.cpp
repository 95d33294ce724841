#include "kernels/memory.h"

#include "kernels/words.h"

namespace anygemm {

using namespace shader;

namespace {

Array open(std::string_view name, Port port, Type element, const Home& home) {
  const u32 binding = static_cast<u32>(port);
  const bool written = port == Port::Out;
  if (!home.image) {
    return (written ? Array::output : Array::input)(name, binding, element, home.by_address);
  }
  const Scalar component = is_float(home.type) ? native_scalar(home.type) : Scalar::U32;
  return Array::image(name, binding, {home.image.dimensions, component}, written);
}

}  // namespace

Memory::Memory(std::string_view name, Port port, Type element, const Home& home)
    : home_(home), element_(element), array_(open(name, port, element, home)) {}

Value Memory::coordinates(const Value& texel) const {
  const Image& image = home_.image;
  if (image.in_rectangles) {
    const auto [height, width, depth] = Image::kRectangle;
    const Value run = texel / (height * width);
    const u32 across = image.width() / width;
    return make(word_vector(2), {run % across * width + texel % width,
                                 run / across * height + texel / width % height});
  }
  const Value x = texel % image.width();
  const Value rest = texel / image.width();
  if (image.dimensions == 2) return make(word_vector(2), {x, rest});
  return make(word_vector(3), {x, rest % image.height(), rest / image.height()});
}

Values Memory::words_of(const Value& texel) const {
  const Values components = flatten({array_.load(coordinates(texel))});
  return is_float(home_.type) ? pack_all(home_.type, components) : components;
}

Value Memory::load(const Value& index) const {
  if (!home_.image) return array_.load(index);
  const u32 wanted = element_.columns;
  const u32 in_texel = size_of(home_.type);
  const Value at = let("at", index);
  Values words;
  if (wanted < in_texel) {
    const u32 parts = in_texel / wanted;
    const Value texel = let("texel", make(word_vector(in_texel), words_of(at / parts)));
    for (u32 i = 0; i < wanted; ++i) words.push_back(texel[at % parts * wanted + i]);
  }
  for (u32 i = 0; i < wanted / in_texel; ++i) {
    for (const Value& word : words_of(at * (wanted / in_texel) + i)) words.push_back(word);
  }
  return let("words", make(element_, words));
}

void Memory::store(const Value& index, const Value& words) const {
  if (!home_.image) {
    array_.store(index, words);
    return;
  }
  const Values parts = flatten({let("words", words)});
  array_.store(
      coordinates(let("at", index)),
      make(array_.element(), is_float(home_.type) ? unpack_all(home_.type, parts, 4) : parts));
}

}  // namespace anygemm
