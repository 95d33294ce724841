#include "core/weight_format.h"

#include "core/text.h"

namespace anygemm {

Quantization& Quantization::with(Term term, DType type, u32 group) {
  tables.at(static_cast<size_t>(term)) = Table{type, group};
  return *this;
}

bool Quantization::multiplies_as_bytes() const {
  return (bits == 4 || bits == 8) && !fp4 && !table(Term::SuperScale) && !table(Term::Zero);
}

WeightFormat plain_format(DType type, u32 n, u32 k, u32 count) {
  WeightFormat format{type, n, k, count};
  if (!is_float(type)) format.quantization = Quantization{.scaled = false};
  return format;
}

std::string describe(const WeightFormat& format) {
  constexpr std::array kNames{"scales", "super-scales", "zero points", "minima", "super-minima"};
  const std::string shape =
      concat(" [", format.count, ", ", format.n, ", ", format.k, "]", format.gated ? " gated" : "",
             format.in_image ? " in an image" : "");
  const std::optional<Quantization>& codes = format.quantization;
  if (!codes || !codes->scaled) return name_of(format.type) + shape;
  std::string text = concat(codes->bits, codes->fp4 ? "-bit floats" : "-bit codes", shape);
  for (const Term term : kTerms) {
    if (const std::optional<Table>& table = codes->table(term)) {
      text += concat(", ", name_of(table->type), " ", kNames.at(static_cast<size_t>(term)), " per ",
                     table->group);
    }
  }
  return text;
}

}  // namespace anygemm
