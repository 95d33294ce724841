// Runs every test under the validation layer, and fails those that it complains about.
#include <gtest/gtest.h>

#include <cstdlib>

#include "device/products.h"
#include "vulkan/validation.h"

ag_backend tested_backend() { return AG_VULKAN; }
bool has_matrices() { return true; }

namespace {

class ValidationListener : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& /*test*/) override {
    testing::internal::CaptureStdout();
  }

  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    const std::string output = testing::internal::GetCapturedStdout();
    std::fputs(output.c_str(), stdout);
    EXPECT_FALSE(has_complaint(output)) << "The validation layer complained; see above.";
  }
};

}  // namespace

int main(int argc, char** argv) {
  setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation", 1);
  setenv("VK_LAYER_VALIDATE_SYNC", "1", 1);
  setenv("VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "1", 1);
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new ValidationListener);
  return RUN_ALL_TESTS();
}
