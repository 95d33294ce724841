#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace check {

/// Calls `body` with each index below `count`, on all cores. Compiling kernels dominates checks.
template <class Body>
void in_parallel(size_t count, const Body& body) {
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> workers(std::max(std::thread::hardware_concurrency(), 1U));
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (size_t index = next++; index < count; index = next++) body(index);
    });
  }
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace check
