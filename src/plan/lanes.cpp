#include "plan/lanes.h"

#include <set>

#include "kernels/probe.h"
#include "kernels/words.h"

namespace anygemm {
namespace {

/// One matrix's part of a probe's report.
struct Records {
  std::span<const u32> words;
  u32 lanes;

  u32 length() const { return words[0]; }
  u32 at(u32 lane, u32 element) const { return words[lane * kProbeRecord + 1 + element]; }
};

/// Guesses an axis from lane 0 and the lanes with one bit set, then checks it on every element.
std::optional<LaneAxis> read_axis(const Records& records, u32 size, u32 radix) {
  const auto coordinate = [&](u32 lane, u32 element) {
    return records.at(lane, element) / radix % kProbeRadix;
  };
  if (!std::has_single_bit(size)) return std::nullopt;
  LaneAxis axis{.lane_bit = std::vector<int>(log2_of(size), LaneAxis::kFromElement)};
  for (u32 element = 0; element < records.length(); ++element) {
    axis.element.push_back(coordinate(0, element));
  }
  for (u32 bit = 0; bit < axis.lane_bit.size(); ++bit) {
    for (int lane_bit = 0; (1U << lane_bit) < records.lanes; ++lane_bit) {
      if (coordinate(1U << lane_bit, 0) == 1U << bit) axis.lane_bit[bit] = lane_bit;
    }
  }

  for (u32 lane = 0; lane < records.lanes; ++lane) {
    u32 start = 0;
    for (u32 bit = 0; bit < axis.lane_bit.size(); ++bit) {
      if (axis.lane_bit[bit] >= 0) start |= (lane >> axis.lane_bit[bit] & 1) << bit;
    }
    for (u32 element = 0; element < records.length(); ++element) {
      const u32 own = axis.element[element];
      if (own >= size || (start & own) != 0 || coordinate(lane, element) != start + own) {
        return std::nullopt;
      }
    }
  }
  return axis;
}

std::optional<LaneMap> read_map(const Records& records, const shader::Type& type) {
  if (records.length() == 0 || records.length() >= kProbeRecord) return std::nullopt;
  const std::optional<LaneAxis> row = read_axis(records, type.rows, kProbeRadix);
  const std::optional<LaneAxis> column = read_axis(records, type.columns, 1);
  std::set<u32> held;
  for (u32 i = 0; i < records.lanes * records.length(); ++i) {
    held.insert(records.at(i % records.lanes, i / records.lanes));
  }
  if (!row || !column || held.size() != size_t{type.rows} * type.columns) return std::nullopt;
  return LaneMap{*row, *column};
}

}  // namespace

u32 probe_report_words(u32 subgroup_size) {
  return kProbedUses.size() * subgroup_size * kProbeRecord;
}

void adopt_lane_maps(MatrixUnit& unit, std::span<const u32> report, u32 subgroup_size) {
  const auto read = [&](size_t i) {
    return read_map({report.subspan(i * subgroup_size * kProbeRecord), subgroup_size},
                    matrix_type(unit, kProbedUses.at(i)));
  };
  unit.a_lanes = read(0);
  unit.b_lanes = read(1);
  unit.sum_lanes = read(2);
}

}  // namespace anygemm
