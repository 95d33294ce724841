#include "api/arguments.h"

#include "plan/views.h"

namespace anygemm {
namespace {

void check_image(const char* name, const std::optional<Texels>& given, u64 offset,
                 const SizedView& sized) {
  const Image& image = sized.view.image;
  require(given && image, name,
          image ? " is a buffer, and the plan is for an image"
                : " is an image, and the plan is for a buffer");
  const u64 layers =
      image.dimensions == 3 ? (sized.span() - 1) / (sized.view.row_stride * image.height()) + 1 : 1;
  const auto describe = [](DType type, u32 dimensions, u64 width, u64 height, u64 depth) {
    return concat("a ", dimensions, "D ", name_of(type), " image of ", width, "x", height, "x",
                  depth, " texels");
  };
  const u64 width = ceil_div(sized.columns, 4);
  if (given->type != sized.view.type || given->dimensions != image.dimensions ||
      given->width < width || given->height < sized.rows || given->depth < layers) {
    fail(Status::InvalidArgument, name, " needs ",
         describe(sized.view.type, image.dimensions, width, sized.rows, layers), ", and is ",
         describe(given->type, given->dimensions, given->width, given->height, given->depth));
  }
  require(offset == 0, name, " is an image, and its offset is ", offset, ", not 0");
}

bool same_strides(const SizedView& a, const SizedView& b) {
  bool same = a.view.type == b.view.type &&
              (a.rows == 1 || a.view.row_stride == b.view.row_stride) &&
              (a.columns == 1 || a.view.column_stride == b.view.column_stride);
  for (u32 i = 0; i < a.batch.rank; ++i) {
    same = same && (a.batch.size[i] == 1 || a.view.batch_stride[i] == b.view.batch_stride[i]);
  }
  return same;
}

}  // namespace

void Arguments::add(Arg arg, const char* name, const ag_slice& slice, const SizedView& sized) {
  const u64 span = sized.span();
  if (span == 0) return;
  require(slice.buffer != nullptr, name, ".buffer is NULL");
  require(slice.buffer->device == device_, name, " belongs to another device");
  const auto index = static_cast<size_t>(arg);
  buffers_.at(index) = slice.buffer->buffer;
  if (const std::optional<Texels> texels = slice.buffer->buffer->texels();
      texels || sized.view.image) {
    check_image(name, texels, slice.offset, sized);
    require(arg < Arg::Out || texels->writable, name, " is an image whose layout is not GENERAL");
    uses_.at(index) = {name, sized, 0, 1};
    return;
  }
  require(slice.offset % 16 == 0, name, ".offset is ", slice.offset,
          " bytes, not a multiple of 16; put the rest in the matrix's own offset");

  const u64 element = size_of(sized.view.type);
  const u64 begin = saturating_add(slice.offset, saturating_mul(sized.view.offset, element));
  const u64 end = saturating_add(begin, saturating_mul(span, element));
  const u64 size = slice.buffer->buffer->size();
  if (end > size / 4 * 4) {
    fail(Status::InvalidArgument, name, " (", sized.describe(), ", from byte ", slice.offset,
         ") needs a buffer of ", whole_words(end), " bytes, and its buffer has ", size);
  }
  offsets_.at(index) = slice.offset;
  uses_.at(index) = {name, sized, begin, end};
}

void Arguments::add_bytes(Arg arg, const char* name, const ag_slice& slice, u64 size) {
  add(arg, name, slice, {{.type = DType::U8, .column_stride = 1}, 1, size, {}});
}

void Arguments::check_overlaps() const {
  for (const Arg arg : {Arg::Out, Arg::Workspace}) {
    const auto written = static_cast<size_t>(arg);
    for (size_t other = 0; other < written; ++other) {
      const Use& a = uses_.at(written);
      const Use& b = uses_.at(other);
      if (a.begin >= b.end || b.begin >= a.end ||
          buffers_.at(written)->identity() != buffers_.at(other)->identity()) {
        continue;
      }
      const bool in_place = arg == Arg::Out && has_columns_of_out(static_cast<Arg>(other)) &&
                            a.begin == b.begin && same_strides(a.sized, b.sized);
      require(in_place, a.name, " (bytes ", a.begin, " to ", a.end, ") overlaps ", b.name,
              " (bytes ", b.begin, " to ", b.end, ") in one buffer");
    }
  }
}

}  // namespace anygemm
