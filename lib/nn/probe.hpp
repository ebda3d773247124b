// Lets a parity check see a network's intermediate tensors.
#pragma once

#include <functional>
#include <string_view>

#include "ops/runtime.hpp"

namespace stemloop::nn {

// Set it on the calling thread. It must clone what it keeps: inference overwrites its streams.
inline thread_local std::function<void(std::string_view, const Tensor&)> probe_observer;

inline void probe(std::string_view name, const Tensor& value) {
  if (probe_observer) probe_observer(name, value);
}

}  // namespace stemloop::nn
