#ifdef STEMLOOP_CUDA
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDAGuard.h>

#include <map>

#include "ops/cuda.hpp"

namespace stemloop::ops::cuda {
namespace {

// The default stream cannot be captured. Each other one has its own cache of memory, so keep to
// one.
c10::cuda::CUDAStream side_stream(at::DeviceIndex device) {
  thread_local std::map<at::DeviceIndex, c10::cuda::CUDAStream> streams;
  return streams.try_emplace(device, c10::cuda::getStreamFromPool(false, device)).first->second;
}

// libtorch then throws before it waits for the device, which would spoil the capture.
class NoWaiting {
 public:
  NoWaiting() { c10::cuda::warning_state().set_sync_debug_mode(c10::cuda::SyncDebugMode::L_ERROR); }
  ~NoWaiting() { c10::cuda::warning_state().set_sync_debug_mode(before_); }

 private:
  c10::cuda::SyncDebugMode before_ = c10::cuda::warning_state().get_sync_debug_mode();
};

class GraphRecorder : public Recorder {
 public:
  explicit GraphRecorder(at::DeviceIndex device) : stream_(side_stream(device)) {}

  // cuBLAS sets up a workspace for each stream, and kernels have their trials.
  Tensor rehearse(const std::function<Tensor()>& work) override {
    c10::cuda::getCurrentCUDAStream(stream_.device_index()).synchronize();
    const c10::cuda::CUDAStreamGuard on_side(stream_);
    Tensor result = work();
    stream_.synchronize();
    return result;
  }

  Tensor record(const std::function<Tensor()>& work) override {
    const c10::cuda::CUDAStreamGuard on_side(stream_);
    // A graph has a pool of its own, and during capture no cached memory can be freed for it.
    c10::cuda::CUDACachingAllocator::emptyCache();
    graph_.capture_begin({0, 0}, cudaStreamCaptureModeThreadLocal);
    Tensor result;
    try {
      const NoWaiting no_waiting;
      result = work();
    } catch (...) {
      graph_.capture_end();
      throw;
    }
    graph_.capture_end();
    return result;
  }

  void play() override { graph_.replay(); }

 private:
  c10::cuda::CUDAStream stream_;
  at::cuda::CUDAGraph graph_;
};

}  // namespace

std::unique_ptr<Recorder> graph_recorder(at::Device device) {
  return std::make_unique<GraphRecorder>(device.has_index() ? device.index()
                                                            : c10::cuda::current_device());
}

}  // namespace stemloop::ops::cuda
#endif
