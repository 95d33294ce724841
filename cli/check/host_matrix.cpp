#include "check/host_matrix.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "check/numbers.h"

namespace check {
namespace {

constexpr std::byte kPoison{0xFF};

}  // namespace

uint64_t batch_offset(std::span<const uint64_t> sizes, const ag_matrix& layout, uint64_t batch) {
  uint64_t offset = 0;
  for (size_t axis = sizes.size(); axis-- > 0; batch /= sizes[axis]) {
    offset += batch % sizes[axis] * layout.batch_stride[axis];
  }
  return offset;
}

HostMatrix::HostMatrix(const ag_matrix& layout, uint64_t rows, uint64_t columns,
                       std::vector<uint64_t> batch, uint64_t margin)
    : layout_(layout), rows_(rows), columns_(columns), batch_(std::move(batch)) {
  const uint64_t end = size() == 0 ? 0 : address(index_at(size() - 1)) + ag_type_size(layout.type);
  bytes_.assign((end + 3) / 4 * 4 + margin, kPoison);
}

uint64_t HostMatrix::size() const {
  return std::accumulate(batch_.begin(), batch_.end(), rows_ * columns_, std::multiplies());
}

Index HostMatrix::index_at(uint64_t position) const {
  return {position / columns_ / rows_, position / columns_ % rows_, position % columns_};
}

uint64_t HostMatrix::address(const Index& index) const {
  return (layout_.offset + batch_offset(batch_, layout_, index.batch) +
          index.row * layout_.row_stride + index.column * layout_.column_stride) *
         ag_type_size(layout_.type);
}

template <class Visit>
void HostMatrix::for_each(const Visit& visit) const {
  const uint64_t step = layout_.column_stride * ag_type_size(layout_.type);
  for (uint64_t position = 0; position < size(); position += columns_) {
    Index index = index_at(position);
    for (uint64_t at = address(index); index.column < columns_; ++index.column, at += step) {
      visit(index, at);
    }
  }
}

double HostMatrix::get(const Index& index) const {
  return decode(layout_.type, &bytes_[address(index)]);
}

std::vector<double> HostMatrix::row(Index first) const {
  std::vector<double> values;
  for (; first.column < columns_; ++first.column) values.push_back(get(first));
  return values;
}

void HostMatrix::fill(const Formula& formula) {
  for_each(
      [&](const Index& index, uint64_t at) { encode(layout_.type, formula(index), &bytes_[at]); });
}

void HostMatrix::set(const Index& index, double value) {
  encode(layout_.type, value, &bytes_[address(index)]);
}

void HostMatrix::fill(Random& random, double size) {
  // Drawing from values that are already encoded keeps a large matrix quick to fill.
  constexpr uint64_t kPool = 4096;
  const size_t width = ag_type_size(layout_.type);
  std::vector<std::byte> pool(kPool * width);
  for (uint64_t i = 0; i < kPool; ++i) {
    encode(layout_.type, width == 1 ? static_cast<double>(i % 256) : size * random.term(),
           &pool[i * width]);
  }
  for_each([&](const Index&, uint64_t at) {
    std::memcpy(&bytes_[at], &pool[random.next() % kPool * width], width);
  });
}

bool HostMatrix::surroundings_intact() const {
  std::vector<std::byte> rest = bytes_;
  const size_t size = ag_type_size(layout_.type);
  for_each([&](const Index&, uint64_t at) { std::fill_n(&rest[at], size, kPoison); });
  return std::ranges::all_of(rest, [](std::byte byte) { return byte == kPoison; });
}

}  // namespace check
