#include "kernels/loops/drain.h"

namespace anygemm {

using namespace shader;

namespace {

// Unrolled, an invocation's turns overlap, and share most of their address arithmetic.
constexpr u32 kMostUnrolled = 32;

/// Runs `body` for each index below `count`, spread over the workgroup.
void share_out(u32 count, u32 invocations, const std::function<void(const Value&)>& body) {
  const auto turn = [&](const Value& first) {
    const Value index = invocation_index() + first;
    when(count % invocations == 0 ? boolean(true) : index < count, [&] { body(index); });
  };
  if (count > kMostUnrolled * invocations) {
    loop("first", 0, count, invocations, turn);
    return;
  }
  for (u32 first = 0; first < count; first += invocations) turn(first);
}

/// With many parts and few outputs, most invocations would idle. This has all of them fold the
/// parts four to one first, and returns how many are left.
u32 fold_parts(const Array& shared, const Strip& strip, u32 invocations) {
  u32 parts = strip.parts;
  for (; parts > 8 && parts % 4 == 0 && size_of(strip.type) == 4; parts /= 4) {
    const u32 quarter = parts / 4 * strip.rows * strip.pitch;
    share_out(parts / 4 * strip.rows * strip.columns, invocations, [&](const Value& item) {
      const Value index = let("at", strip.address(0, item / strip.columns, item % strip.columns));
      const auto part = [&](u32 i) {
        return load_element(shared, strip.type, index + i * quarter);
      };
      const Values terms{part(0), part(1), part(2), part(3)};
      shared.store(index, bitcast(kU32, (terms[0] + terms[1]) + (terms[2] + terms[3])));
    });
    barrier();
  }
  return parts;
}

}  // namespace

void drain(const Array& shared, const Strip& strip, const Epilogue& epilogue, u32 invocations,
           const std::function<Value(const Value&)>& tile_row) {
  const u32 width = epilogue.width();
  const u32 count = strip.rows * strip.columns / width;
  // Neighbouring invocations store to neighbouring addresses.
  const u32 run = epilogue.access() == Access::Columns ? 1 : strip.columns / width;
  const auto row_of = [&](const Value& index) {
    return run > 1 ? index / run : index % strip.rows;
  };
  const auto column_of = [&](const Value& index) {
    return (run > 1 ? index % run : index / strip.rows) * width;
  };
  // Terms and residuals come from memory, so they are asked for before the wait if they can be.
  std::optional<Columns> own;
  std::vector<Epilogue::Row> rows;
  if (count <= invocations || (run > 1 && invocations % run == 0)) {
    own = epilogue.columns(column_of(invocation_index()), width);
    const bool ahead = epilogue.loads_rows() && count <= kMostUnrolled * invocations;
    for (u32 first = 0; ahead && first < count; first += invocations) {
      rows.push_back(epilogue.row(tile_row(row_of(invocation_index() + first)), *own, width));
    }
  }

  barrier();
  const u32 parts = fold_parts(shared, strip, invocations);
  auto next_row = rows.begin();
  share_out(count, invocations, [&](const Value& index) {
    const Value row = let("row", row_of(index));
    const Value column = let("column", column_of(index));
    const Value first = let("first", strip.address(0, row, column));
    Values sums;
    for (u32 i = 0; i < width; ++i) {
      Value sum = load_element(shared, strip.type, first + i);
      for (u32 part = 1; part < parts; ++part) {
        sum = sum + load_element(shared, strip.type, first + i + strip.address(part, 0, 0));
      }
      sums.push_back(sum);
    }
    const Columns columns = own ? *own : epilogue.columns(column, width);
    epilogue.store(rows.empty() ? epilogue.row(tile_row(row), columns, width) : *next_row++,
                   columns, sums);
  });
}

}  // namespace anygemm
