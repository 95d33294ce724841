#include "device/products.h"

namespace {

constexpr uint64_t kHuge = uint64_t{1} << 62;

void expect_refused(const std::string& words, const std::function<void(ag_gemm&)>& spoil,
                    ag_status status = AG_INVALID_ARGUMENT) {
  ag_gemm gemm = ag_gemm_dense(AG_F32, 4, 5, 6);
  spoil(gemm);
  expect_error(status, words, [&] { ag::Plan(device(), gemm); });
}

TEST(BadProduct, IsRefusedByName) {
  expect_refused("m is 4611686018427387904", [](ag_gemm& g) { g.m = kHuge; });
  expect_refused("min_m is 9", [](ag_gemm& g) { g.min_m = 9; });
  expect_refused("batch_rank is 7", [](ag_gemm& g) { g.batch_rank = 7; });
  expect_refused("b.type is 99", [](ag_gemm& g) { g.b.type = 99; });
  expect_refused("out has type i32", [](ag_gemm& g) { g.out.type = AG_I32; });
  expect_refused("a has type f32 and b has type i8", [](ag_gemm& g) { g.b.type = AG_I8; });
  expect_refused("activation is 9", [](ag_gemm& g) { g.activation = 9; });
  expect_refused("flags is 8", [](ag_gemm& g) { g.flags = 8; });
  expect_refused("strides [12, 2], offset 0) needs a row stride",
                 [](ag_gemm& g) { g.a = {AG_F32, 0, 12, 2}; });
  expect_refused("spans more than", [](ag_gemm& g) { g.a.row_stride = kHuge; });
  expect_refused("share an address", [](ag_gemm& g) { g.out.row_stride = 4; });
  expect_refused("no weights", [](ag_gemm& g) { g.backward = 1; });
  expect_refused("neither bytes nor", [](ag_gemm& g) { g.a_affine.scale = 2; });
  expect_refused("expert_ids needs weights", [](ag_gemm& g) { g.expert_ids = {AG_I32, 0, 1}; });
  expect_refused("residual has type i8", [](ag_gemm& g) { g.residual = {AG_I8, 0, 5, 1}; });
  expect_refused("c.storage is 1",
                 [](ag_gemm& g) { g.c = {.type = AG_F32, .storage = AG_IMAGE_2D}; });
  expect_refused("is not of the form", [](ag_gemm& g) { g.tactic = "fast"; });
}

TEST(BadIntegerProduct, IsRefusedByName) {
  const auto refused = [](const std::string& words, void (*spoil)(ag_gemm&)) {
    expect_refused(words, [&](ag_gemm& gemm) {
      gemm.a.type = gemm.b.type = AG_I8;
      gemm.out.type = AG_I32;
      spoil(gemm);
    });
  };
  refused("b has type f16", [](ag_gemm& g) { g.b.type = AG_F16; });
  refused("a_affine.zero_point is 128", [](ag_gemm& g) { g.a_affine.zero_point = 128; });
  refused("bare sums", [](ag_gemm& g) { g.alpha = 2; });
  refused("is to be quantised, has type i8", [](ag_gemm& g) { g.quantize = AG_QUANTIZE_PER_ROW; });
  refused("out_affine.scale is 0", [](ag_gemm& g) {
    g.out.type = AG_I8;
    g.out_affine.scale = 0;
  });
}

TEST(ForcedChoice, ThatCannotServeIsAnError) {
  expect_refused(
      has_matrices() ? "rounding f32 operands to f16 was not allowed" : "no usable matrix units",
      [](ag_gemm& g) { g.route = AG_ROUTE_MATRIX; }, AG_UNSUPPORTED);
  expect_refused(
      "invocations", [](ag_gemm& g) { g.tactic = "tiled:t4x4x8:w128x128x1:ab:p0:s1"; },
      AG_UNSUPPORTED);
}

TEST(BadBuffers, AreRefusedAndLeaveTheOutputAlone) {
  const std::vector<float> before(64, 7);
  const auto arena = ag::Buffer::from(device(), before);
  ag_gemm gemm = ag_gemm_dense(AG_F32, 4, 4, 4);
  gemm.c = {AG_F32, 0, 0, 1};
  const ag::Plan plan(device(), gemm);
  const auto refused = [&](const std::string& words, ag_slice ag_args::* which, ag_slice slice) {
    ag_args args{
        .a = arena.slice(0), .b = arena.slice(64), .c = arena.slice(128), .out = arena.slice(192)};
    args.*which = slice;
    expect_error(AG_INVALID_ARGUMENT, words, [&] { plan.bind(args).run(); });
  };
  refused("b.buffer is NULL", &ag_args::b, {});
  refused("a.offset is 4", &ag_args::a, arena.slice(4));
  refused("needs a buffer of 272 bytes, and its buffer has 256", &ag_args::out, arena.slice(208));
  refused("needs a buffer of", &ag_args::a, arena.slice(~uint64_t{15}));
  refused("overlaps a", &ag_args::out, arena.slice(0));
  refused("overlaps c", &ag_args::c, arena.slice(192));  // It is a bias, not the same elements.
  const ag::Buffer foreign(ag::Device(minimal_options()), 64);
  refused("another device", &ag_args::a, foreign.slice());
  expect_error(AG_INVALID_ARGUMENT, "do not fit", [&] { arena.write(before, 4); });
  EXPECT_EQ(arena.read<float>(64), before);
}

TEST(BadWeights, AreRefusedWithWhatWasExpected) {
  const ag::Buffer bytes(device(), 64);
  const auto refused = [&](const std::string& words, ag_weights_desc desc) {
    expect_error(AG_INVALID_ARGUMENT, words, [&] {
      ag::describe(desc);
      ag::Weights(device(), desc, {bytes.slice(), bytes.slice()});
    });
  };
  refused("scheme is 99", {.n = 1, .k = 32, .scheme = 99});
  refused("multiple of 256, and k is 32", {.n = 1, .k = 32, .scheme = AG_Q4_K});
  refused("needs a buffer of 144 bytes, and its buffer has 64",
          {.n = 1, .k = 256, .scheme = AG_Q4_K});
  refused("divides k, 32, and group_size is 5",
          {.n = 1, .k = 32, .scheme = AG_Q4GSW, .group_size = 5, .scales = {AG_F16}});
  refused("power of two from 16 up, not 8",
          {.n = 1, .k = 32, .scheme = AG_NBITS4, .group_size = 8, .scales = {AG_F16}});
  refused("come in pairs", {.n = 1, .k = 32, .count = 3, .scheme = AG_Q4_0, .gated = 1});
  refused("q8csw needs scales", {.n = 1, .k = 32, .scheme = AG_Q8CSW});
  refused("scales has type i8", {.n = 1, .k = 32, .scheme = AG_Q8CSW, .scales = {AG_I8}});

  const check::Trial planned(device(), check::linear_case(AG_F16, 1, 8, 32));
  const ag::Weights other =
      check::Trial(device(), check::linear_case(AG_F16, 1, 8, 32, AG_Q4_0)).pack();
  expect_error(AG_INVALID_ARGUMENT, "and the plan is for f16 [1, 8, 32]",
               [&] { planned.bind(ag::Plan(device(), planned.gemm()), &other); });
}

TEST(NullPointers, GiveAStatus) {
  ag_plan* plan = nullptr;
  EXPECT_EQ(ag_plan_create(device().get(), nullptr, &plan), AG_INVALID_ARGUMENT);
  EXPECT_STREQ(ag_last_error(), "gemm is NULL");
  EXPECT_EQ(plan, nullptr);
  EXPECT_EQ(ag_job_run(nullptr), AG_INVALID_ARGUMENT);
  EXPECT_EQ(ag_quantize(device().get(), nullptr, nullptr), AG_INVALID_ARGUMENT);
  EXPECT_EQ(ag_buffer_create(device().get(), 4, nullptr), AG_INVALID_ARGUMENT);
  expect_error(AG_OUT_OF_MEMORY, "exceeds", [] { ag::Buffer(device(), kHuge); });
}

}  // namespace
