#include <cmath>

#include "device/products.h"
#include "vulkan/caller.h"

namespace {

using check::Case;
using check::Index;

TEST(FieldFailure, WeightsPastTheSideOfAnImage) {
  const ag::Device adreno(test_options("adreno-750"));
  for (const uint64_t n : {16384, 16385, 65537}) {
    Case spec = check::linear_case(AG_F16, 2, n, 4);
    spec.weights->storage = AG_IMAGE_2D;
    spec.a = always(1);
    spec.b = [](const Index& i) { return static_cast<double>(i.column % 251); };
    check::Trial trial(adreno, spec);
    EXPECT_EQ(ag_weights_storage(trial.gemm().weights), AG_IMAGE_2D);
    trial.run(ag::Plan(adreno, trial.gemm()), 1);
    expect_output(trial, [&](const Index& i) { return 4 * spec.b(i); });
  }
}

TEST(Weights, ThatNoImageHoldsTakeABuffer) {
  const ag::Device lowered(test_options("webgpu-default"));
  Case spec = check::linear_case(AG_F16, 2, 40, 40);
  spec.weights->storage = AG_IMAGE_2D;
  check::Trial trial(lowered, spec);
  EXPECT_EQ(ag_weights_storage(trial.gemm().weights), AG_BUFFER);
  EXPECT_EQ(trial.run().failure, "");
}

struct Shape {
  ag_type type;
  uint32_t layers, m, n, k;
};

/// A batch of matrices as its texels lie in memory, with each row padded to whole texels.
check::HostMatrix texels(const Shape& shape, uint32_t rows, uint32_t columns) {
  const uint64_t pitch = (columns + 3) / 4 * 4;
  return {{shape.type, 0, pitch, 1, {rows * pitch}}, rows, pitch, {shape.layers}, 0};
}

class Images : public testing::TestWithParam<Shape> {};

TEST_P(Images, HoldOperandsAndTheOutput) {
  const Shape shape = GetParam();
  Caller caller(Caller::Features::Wanted);
  const ag::Device device = caller.borrow();
  caller.calibrate(device);
  const auto small = [](const Index& i, uint64_t salt) {
    return static_cast<double>(
               check::Random(((i.batch * 99 + i.row) * 99 + i.column) * 3 + salt).next() % 5) -
           2;
  };
  const auto image = [&](uint32_t rows, uint32_t columns, uint64_t salt) {
    check::HostMatrix matrix = texels(shape, rows, columns);
    // What pads a row must not count.
    matrix.fill([&](const Index& i) { return i.column < columns ? small(i, salt) : NAN; });
    return caller.make_image(device, shape.type, {(columns + 3) / 4, rows, shape.layers},
                             matrix.bytes());
  };
  const Caller::Image a = image(shape.m, shape.k, 0);
  const Caller::Image b = image(shape.k, shape.n, 1);
  const Caller::Image residual = image(shape.m, shape.n, 2);
  check::HostMatrix expected = texels(shape, shape.m, shape.n);
  expected.fill([&](const Index& i) {
    double sum = small(i, 2);
    for (uint64_t k = 0; k < shape.k; ++k) {
      sum += small({i.batch, i.row, k}, 0) * small({i.batch, k, i.column}, 1);
    }
    return i.column < shape.n ? sum : 0;
  });

  ag_gemm gemm = ag_gemm_dense(shape.type, shape.m, shape.n, shape.k);
  gemm.batch_rank = 1;
  gemm.batch[0] = shape.layers;
  gemm.a = gemm.b = gemm.residual =
      gemm.out = {.type = shape.type,
                  .batch_stride = {1},
                  .storage = shape.layers > 1 ? AG_IMAGE_3D : AG_IMAGE_2D};
  gemm.flags = AG_ALLOW_F16_OPERANDS;
  for (const ag_route route : routes()) {
    gemm.route = route;
    const Caller::Image out = image(shape.m, shape.n, 9);
    const ag::Plan plan(device, gemm);
    ag_args args{.a = a.buffer.slice(),
                 .b = b.buffer.slice(),
                 .out = out.buffer.slice(),
                 .residual = residual.buffer.slice()};
    const ag::Job job = plan.bind(args);
    caller.submit(
        [&](VkCommandBuffer commands) { ag::check(ag_vk_job_record(job.get(), commands)); });
    EXPECT_TRUE(caller.read(out) == expected.bytes()) << ag_route_name(route);

    args.b = a.buffer.slice();
    expect_error(AG_INVALID_ARGUMENT, "b needs a", [&] { plan.bind(args); });
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Images,
                         testing::Values(Shape{AG_F16, 1, 19, 64, 48}, Shape{AG_F16, 3, 9, 37, 21},
                                         Shape{AG_F32, 1, 1, 6, 70}, Shape{AG_F32, 2, 17, 24, 32}));

}  // namespace
