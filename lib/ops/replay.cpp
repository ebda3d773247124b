#include "ops/replay.hpp"

namespace stemloop::ops {

Step replayed(Step step, at::Device /*device*/, int /*calls*/) { return step; }

}  // namespace stemloop::ops
