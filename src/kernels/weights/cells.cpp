#include "kernels/weights/cells.h"

#include "kernels/memory.h"

namespace anygemm {

using namespace shader;

namespace {

bool may_overhang(const Value& padded, u32 step) {
  return padded.known().value_or(kBlock.depth) % step != 0;
}

}  // namespace

Cells::Cells(const WeightFormat& format, const Window& window)
    : format_(format),
      window_(window),
      layout_(format, window.outer_size, window.k_size),
      overhangs_n_(may_overhang(layout_.padded_n(), window.group.outer)),
      overhangs_k_(!window.whole_steps && may_overhang(layout_.padded_k(), window.group.depth)) {}

Corner Cells::clamped(const Corner& corner, u32 rows) const {
  const Value n =
      overhangs_n_ ? let("n", min(corner.outer, layout_.padded_n() - rows)) : corner.outer;
  if (overhangs_k_) {
    return {n, let("k", min(corner.step + corner.k, layout_.padded_k() - kCell.depth))};
  }
  return {n, corner.k, let("step", min(corner.step, layout_.padded_k() - window_.group.depth))};
}

Value Cells::cell(const Corner& inside, u32 planes) const {
  return layout_.to_row(inside.outer, planes) + layout_.to_depth(inside.k, planes) +
         layout_.to_depth(inside.step, planes);
}

Value Cells::load(u32 words, const Value& region, const Value& index) const {
  const Home home{.image = format_.in_image ? kWeightsImage : Image{},
                  .by_address = window_.by_address};
  return Memory("weights", window_.port, word_vector(words), home)
      .load((window_.origin + region) * (4 / words) + index);
}

Values Cells::planes(const Corner& corner, u32 rows) const {
  const Corner inside = clamped(corner, rows);
  const u32 row_words = layout_.row_words();
  const Value skipped = rows < kCell.outer ? inside.outer % kCell.outer * (row_words / 4) : 0;
  const Value first = let("cell", cell(inside, row_words) + skipped * kCellsInBlock);
  Values planes;
  for (u32 i = 0; i < rows * row_words / 4; ++i) {
    planes.push_back(load(4, 0, first + i * kCellsInBlock));
  }
  return planes;
}

Value Cells::high_words(const Corner& corner) const {
  return load(layout_.high_bits(), layout_.high_words(), cell(clamped(corner, kCell.outer), 1));
}

Value Cells::terms(Term term, const Corner& corner, u32 within) const {
  const Table& table = format_.quantization->table(term).value();
  const Corner inside = clamped(corner, kCell.outer);
  const u32 depth = window_.group.depth;
  Value group = (inside.step + inside.k + within) / table.group;
  if (depth % table.group == 0) {
    group = (inside.k + within) / table.group + inside.step / table.group;
  }
  if (table.group % depth == 0 && !overhangs_k_) group = inside.step / table.group;
  return load(size_of(table.type), layout_.table(term),
              layout_.in_table(table, inside.outer, group));
}

Value Cells::channels(const Value& n) const {
  return load(4, layout_.channels(), clamped({n, 0}, kCell.outer).outer / 4);
}

Value Cells::sums(const Value& n) const {
  return load(4, layout_.sums(), clamped({n, 0}, kCell.outer).outer / 4);
}

}  // namespace anygemm
