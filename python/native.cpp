// The C++ handles as Python classes. Shapes, broadcasting and NumPy's types are left to Python.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <utility>

#include "anygemm/anygemm.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace {

using Sizes = std::vector<uint64_t>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;
using HostTensor = nb::ndarray<nb::ro, nb::device::cpu>;
template <class Byte>
using Bytes = nb::ndarray<Byte, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const ag::Error& error) {
    PyObject* type = error.status() == AG_OUT_OF_MEMORY ? PyExc_MemoryError : PyExc_RuntimeError;
    if (error.status() <= AG_UNSUPPORTED) type = PyExc_ValueError;
    PyErr_SetString(type, error.what());
  }
}

/// A longer list is cut short here, and refused by the library for its rank.
void copy_batch(const Sizes& sizes, std::span<uint64_t> to) {
  std::copy_n(sizes.begin(), std::min(sizes.size(), to.size()), to.begin());
}

/// Python's buffers or Nones, with any that are left out taken as None.
class Slices {
 public:
  explicit Slices(const nb::tuple& buffers) {
    for (size_t i = 0; i < buffers.size(); ++i) {
      if (!buffers[i].is_none()) slices_.at(i) = nb::cast<const ag::Buffer&>(buffers[i]).slice();
    }
  }

  ag_weights_sources sources() const { return {slices_[0], slices_[1], slices_[2]}; }
  const ag_slice& operator[](size_t i) const { return slices_.at(i); }

 private:
  std::array<ag_slice, 8> slices_{};
};

/// NumPy has no bfloat16, so a DLPack tensor reaches it as unsigned bits, beside its type's code.
auto view_bits(const HostTensor& tensor) {
  // The export must be held, and not just its producer, which may have made it for this call.
  const nb::capsule owner(new HostTensor(tensor),
                          [](void* held) noexcept { delete static_cast<HostTensor*>(held); });
  const std::vector<size_t> shape(tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim());
  nb::dlpack::dtype bits = tensor.dtype();
  const int code = std::exchange(bits.code, nb::dtype<uint8_t>().code);
  using View = nb::ndarray<nb::numpy, nb::ro>;
  return std::pair(
      View(tensor.data(), shape.size(), shape.data(), owner, tensor.stride_ptr(), bits), code);
}

void define_memory(nb::module_& module) {
  module.def("view_bits", view_bits);

  nb::class_<ag::Device>(module, "Device")
      .def(nb::new_([] {
        const ag_device_options options = ag::options_from_environment();
        const nb::gil_scoped_release unlocked;
        return ag::Device(options);
      }))
      .def_prop_ro("name", [](const ag::Device& self) { return std::string(self.info().name); })
      .def_prop_ro("notice", &ag::Device::notice)
      .def("save_cache", &ag::Device::save_cache, Unlocked())
      .def("finish", &ag::Device::finish, Unlocked());

  nb::class_<ag::Buffer>(module, "Buffer")
      .def(nb::init<const ag::Device&, uint64_t>(), Unlocked())
      .def(
          "write",
          [](const ag::Buffer& self, const Bytes<const uint8_t>& data) {
            self.write(std::span(data.data(), data.size()));
          },
          Unlocked())
      .def(
          "read",
          [](const ag::Buffer& self, const Bytes<uint8_t>& data) {
            ag::check(ag_buffer_read(self.get(), 0, data.data(), data.size()));
          },
          Unlocked());

  nb::class_<ag_matrix>(module, "Matrix")
      .def(nb::new_([](ag_type type, uint64_t row_stride, uint64_t column_stride,
                       const Sizes& batch_strides) {
        ag_matrix matrix{type, 0, row_stride, column_stride};
        copy_batch(batch_strides, matrix.batch_stride);
        return matrix;
      }));
}

void define_weights(nb::module_& module) {
  nb::class_<ag_weights_desc>(module, "WeightsDesc")
      .def(nb::new_([](const std::string& scheme, uint64_t n, uint64_t k, uint64_t count,
                       uint64_t group_size) {
        ag_weights_desc desc{.n = n, .k = k, .count = count, .group_size = group_size};
        ag::check(ag_scheme_from_name(scheme.c_str(), &desc.scheme));
        return desc;
      }))
      .def_rw("values", &ag_weights_desc::values)
      .def_rw("scales", &ag_weights_desc::scales)
      .def_rw("zero_points", &ag_weights_desc::zero_points)
      .def_rw("gated", &ag_weights_desc::gated)
      .def_rw("storage", &ag_weights_desc::storage)
      .def("shapes", [](ag_weights_desc desc) {
        const auto pair = [](const ag_shape& shape) {
          return std::pair(shape.rows, shape.columns);
        };
        const ag_weights_shapes shapes = ag::describe(desc);
        return std::array{pair(shapes.values), pair(shapes.scales), pair(shapes.zero_points)};
      });

  nb::class_<ag::Weights>(module, "Weights")
      .def(nb::new_(
          [](const ag::Device& device, const ag_weights_desc& desc, const nb::tuple& buffers) {
            const Slices slices(buffers);
            const nb::gil_scoped_release unlocked;
            return ag::Weights(device, desc, slices.sources());
          }))
      .def("update",
           [](const ag::Weights& self, const ag_weights_desc& desc, const nb::tuple& buffers) {
             const Slices slices(buffers);
             const nb::gil_scoped_release unlocked;
             self.update(desc, slices.sources());
           })
      .def_prop_ro("storage",
                   [](const ag::Weights& self) { return ag_weights_storage(self.get()); })
      .def_prop_ro("size", &ag::Weights::size);

  module.def("quantize", [](const ag::Device& device, const ag_matrix& floats,
                            const ag_weights_desc& desc, const nb::tuple& buffers,
                            bool keep_scales) {
    const Slices slices(buffers);
    const nb::gil_scoped_release unlocked;
    ag::quantize_job(device, {floats, slices[0], desc, slices[1], slices[2], keep_scales ? 1U : 0U})
        .run();
  });
}

void define_plans(nb::module_& module) {
  nb::class_<ag_affine>(module, "Affine").def(nb::new_([](float scale, int32_t zero_point) {
    return ag_affine{scale, zero_point};
  }));

  nb::class_<ag_gemm>(module, "Gemm")
      .def(nb::new_([](const Sizes& batch, uint64_t m, uint64_t n, uint64_t k) {
        ag_gemm gemm{.m = m, .n = n, .k = k, .batch_rank = static_cast<uint32_t>(batch.size())};
        copy_batch(batch, gemm.batch);
        return gemm;
      }))
      .def_rw("a", &ag_gemm::a)
      .def_rw("b", &ag_gemm::b)
      .def_rw("c", &ag_gemm::c)
      .def_rw("out", &ag_gemm::out)
      .def_rw("alpha", &ag_gemm::alpha)
      .def_rw("beta", &ag_gemm::beta)
      .def_rw("activation", &ag_gemm::activation)
      .def_rw("flags", &ag_gemm::flags)
      .def_rw("backward", &ag_gemm::backward)
      .def_rw("quantize", &ag_gemm::quantize)
      .def_rw("a_affine", &ag_gemm::a_affine)
      .def_rw("b_affine", &ag_gemm::b_affine)
      .def_rw("out_affine", &ag_gemm::out_affine)
      .def_rw("a_scales", &ag_gemm::a_scales)
      .def_rw("a_zero_points", &ag_gemm::a_zero_points)
      .def_rw("residual", &ag_gemm::residual)
      .def_rw("expert_ids", &ag_gemm::expert_ids);

  nb::class_<ag::Plan>(module, "Plan")
      .def(nb::new_([](const ag::Device& device, ag_gemm gemm, const ag::Weights* weights,
                       const std::string& route) {
             const nb::gil_scoped_release unlocked;
             gemm.weights = weights ? weights->get() : nullptr;
             ag::check(ag_route_from_name(route.c_str(), &gemm.route));
             return ag::Plan(device, gemm);
           }),
           "device"_a, "gemm"_a, "weights"_a.none(), "route"_a)
      .def_prop_ro("route",
                   [](const ag::Plan& self) { return ag_route_name(self.info().tactic.route); })
      .def(
          "explain", [](const ag::Plan& self) { return self.explain(); }, Unlocked())
      .def(
          "run",
          [](const ag::Plan& self, const ag::Weights* weights, const nb::tuple& buffers) {
            const Slices slices(buffers);
            const nb::gil_scoped_release unlocked;
            self.bind({.a = slices[1],
                       .b = slices[2],
                       .c = slices[3],
                       .out = slices[0],
                       .weights = weights ? weights->get() : nullptr,
                       .a_scales = slices[6],
                       .a_zero_points = slices[7],
                       .residual = slices[4],
                       .expert_ids = slices[5]})
                .run();
          },
          "weights"_a.none(), "buffers"_a);
}

}  // namespace

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature.
  nb::set_leak_warnings(false);  // Cached plans live until the interpreter is gone.
  nb::register_exception_translator(translate);
  module.attr("version") = ag_version();
  define_memory(module);
  define_weights(module);
  define_plans(module);
}
