// Packs any quantised scheme. A workgroup takes one block of rows, and a team one cell's four.
#include "kernels/passes/packed_block.h"
#include "kernels/passes/passes.h"
#include "kernels/passes/team.h"
#include "kernels/weights/layout.h"
#include "kernels/weights/schemes/scheme.h"

namespace anygemm {

using namespace shader;

namespace {

class Packer {
 public:
  Packer(const PackCodesKernel& kernel, const Tile& tile)
      : source_(kernel.source),
        scheme_(scheme_of(source_)),
        format_(packed_format(source_, 0, 0, 1).quantization.value()),
        tile_(tile),
        block_(tile, source_.gated),
        layout_(packed_format(source_, 0, 0, 1), block_.rows(), tile.sizes.k),
        team_(kernel.invocations * kCell.outer / kBlock.outer, kernel.invocations),
        first_row_(let("first_row", block_.first_row() + team_.index() * kCell.outer)),
        origin_(let("origin", tile.origin(Port::Out))),
        packed_(Array::output("packed", static_cast<u32>(Port::Out), kU32)) {}

  void run() {
    if (source_.gated) return_if(layout_.padded_n() <= block_.first_row());
    Values channels(kCell.outer, 1.0F);
    if (format_.group() > 0) {
      channels = normalise();
    } else if (format_.scaled) {
      for (u32 row = 0; row < kCell.outer; ++row) channels[row] = term(Term::Scale, row, 0);
    }
    store_per_row(layout_.channels(), channels);
    for (const Term term : kTerms) {
      if (format_.table(term)) pack_table(term);
    }
    pack_cells();
  }

 private:
  void store(const Value& region, const Value& index, const Values& words) const {
    const Value first =
        let("first", (origin_ + region) * 4 + index * static_cast<u32>(words.size()));
    for (u32 i = 0; i < words.size(); ++i) packed_.store(first + i, words[i]);
  }

  void store_per_row(const Value& region, const Values& values) const {
    when(team_.leads(), [&] { store(region, first_row_ / 4, pack_all(DType::F32, values)); });
  }

  Value row_inside(u32 row) const { return first_row_ + row < block_.rows(); }
  Value source_row(u32 row) const {
    return let("n", min(block_.source_row(first_row_, row), tile_.sizes.n - 1));
  }
  Tensors tensors(u32 row) const { return {source_, block_.source(row)}; }

  /// The term that applies to W[row, k]; 0 in the padding.
  Value term(Term term, u32 row, const Value& k) const {
    const std::optional<Table>& table = format_.table(term);
    const Value group = table ? let("group", min(k, tile_.sizes.k - 1) / table->group) : 0;
    const Value value = scheme_.term(tensors(row), term, source_row(row), group);
    return let("term", select(row_inside(row) && k < tile_.sizes.k, value, 0.0F));
  }

  /// A bound on the size of a group's weights and of its float terms, over 2^9 lest it overflow.
  Value reach(u32 row, const Value& k) const {
    const auto size = [&](Term inner, Term outer) {
      if (!format_.table(outer)) return abs(term(inner, row, k)) * 0x1p-9F;
      const Value steps = max(abs(term(inner, row, k)), 1.0F);
      return abs(term(outer, row, k)) * 0x1p-9F * steps;
    };
    Value codes = static_cast<float>(1U << format_.bits);
    if (format_.table(Term::Zero)) codes = codes + abs(term(Term::Zero, row, k));
    const Value scaled = size(Term::Scale, Term::SuperScale) * codes;
    return format_.table(Term::Min) ? scaled + size(Term::Min, Term::SuperMin) : scaled;
  }

  /// Finds the power of two that brings each row's largest weights just under 2^15, so that fp16
  /// holds them whatever the scales were. Returns the channel factors that undo it.
  Values normalise() {
    const Registers exponents("exponent", Values(kCell.outer, 0));
    team_.share(tile_.sizes.k, format_.group(), [&](const Value& k) {
      Values largest = exponents.get();
      for (u32 row = 0; row < kCell.outer; ++row) {
        largest[row] = max(largest[row], (bitcast(kU32, reach(row, k)) >> 23) & 0xFF);
      }
      exponents.set(largest);
    });
    Values channels;
    for (const Value& exponent : team_.reduce(exponents.get(), max)) {
      const Value channel = let("channel", max(exponent, 6) - 5);
      channels.push_back(bitcast(kF32, channel << 23));
      gains_.push_back(bitcast(kF32, (254 - channel) << 23));
    }
    return channels;
  }

  Value stored_term(Term which, u32 row, const Value& k) const {
    const Value value = term(which, row, k);
    const DType type = format_.table(which)->type;
    if (!is_float(type)) return cast(kI32, value);
    return which == Term::Zero ? value : value * gains_[row];
  }

  void pack_table(Term term) const {
    const Table& table = *format_.table(term);
    team_.share(layout_.groups(table), 1, [&](const Value& group) {
      Values values;
      for (u32 row = 0; row < kCell.outer; ++row) {
        values.push_back(stored_term(term, row, group * table.group));
      }
      store(layout_.table(term), layout_.in_table(table, first_row_, group),
            pack_all(table.type, values));
    });
  }

  /// A cell's unsigned codes, row by row. The padding gets the code for 0.
  Values read_codes(const Value& k) const {
    std::optional<Patch> bytes;
    if (scheme_.code == nullptr) {
      bytes = block_.read(source_.values, {first_row_, k});
    }
    Values codes;
    for (u32 row = 0; row < kCell.outer; ++row) {
      const Value n = source_row(row);
      for (u32 i = 0; i < kCell.depth; ++i) {
        const Value code =
            bytes ? field_of(DType::U8, bytes->lines[row][i / 4], i % 4) ^
                        (source_.values.type == DType::I8 ? 0x80 : 0)
                  : scheme_.code(tensors(row), n, let("k", min(k + i, tile_.sizes.k - 1)));
        codes.push_back(
            let("code", select(row_inside(row) && k + i < tile_.sizes.k, code, format_.centre)));
      }
    }
    return codes;
  }

  void store_codes(const Value& k, const Values& codes) const {
    const u32 planes = layout_.row_words();
    const u32 high_bits = layout_.high_bits();
    Values words(4 * planes, 0);
    Values high(high_bits, 0);
    const auto put = [](Values& bits, u32 position, const Value& field) {
      bits[position / 32] = bits[position / 32] | (field << (position % 32));
    };
    for (u32 i = 0; i < codes.size(); ++i) {
      const u32 row = i / kCell.depth;
      if (format_.bits == 8) {
        put(words, 8 * i, codes[i] ^ 0x80);
        continue;
      }
      put(words, 32 * row + 4 * nibble_of(i % kCell.depth), codes[i] & 0xF);
      if (high_bits > 0) put(high, high_bit_of(row, i % kCell.depth, high_bits), codes[i] >> 4);
    }
    const auto cell = [&](u32 count) {
      return layout_.to_row(first_row_, count) + layout_.to_depth(k, count);
    };
    for (u32 plane = 0; plane < planes; ++plane) {
      const auto first = words.begin() + 4 * plane;
      store(0, cell(planes) + plane * kCellsInBlock, Values(first, first + 4));
    }
    if (high_bits > 0) store(layout_.high_words(), cell(1), high);
  }

  /// A row's sum is what an integer product gives for activations that are all 1. Where no scale
  /// changes along the row, it takes their zero point back out.
  void pack_cells() const {
    const Registers sums("sum", Values(kCell.outer, 0));
    team_.share(layout_.padded_k(), kCell.depth, [&](const Value& k) {
      const Values codes = read_codes(k);
      store_codes(k, codes);
      Values totals = sums.get();
      for (u32 i = 0; i < codes.size() && format_.group() == 0; ++i) {
        Value& total = totals[i / kCell.depth];
        total = total + ((codes[i] - format_.centre) << (8 - format_.bits));
      }
      sums.set(totals);
    });
    store_per_row(layout_.sums(), team_.reduce(sums.get(), operator+));
  }

  SourceSpec source_;
  const Scheme& scheme_;
  Quantization format_;
  Tile tile_;
  PackedBlock block_;
  Layout<Value> layout_;
  Team team_;
  Value first_row_;
  Value origin_;
  Array packed_;
  Values gains_;  ///< What each row's scales are multiplied by.
};

}  // namespace

Kernel generate(const PackCodesKernel& kernel) {
  return build(kernel.invocations, [&] {
    const Grid grid{.tile = PackCodesKernel::kTile, .batched = true, .one_tile_high = true};
    Packer(kernel, claim_tile(live_sizes(), grid)).run();
  });
}

}  // namespace anygemm
