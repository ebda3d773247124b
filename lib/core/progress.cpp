#include "core/progress.hpp"

#include <algorithm>
#include <utility>

#include "core/log.hpp"

namespace stemloop {

Progress::Progress(std::string label, int64_t total)
    : label_(std::move(label)), total_(std::max<int64_t>(total, 1)) {
  advance(0);
}

Progress::~Progress() { log::show_status(""); }

void Progress::advance(int64_t amount) {
  constexpr int64_t kBarWidth = 25;
  constexpr size_t kLabelWidth = 45;  // The line must not wrap on 80 columns.
  const auto percent_at = [&](int64_t done) { return std::min(done, total_) * 100 / total_; };
  const int64_t before = done_.fetch_add(amount);
  const int64_t percent = percent_at(before + amount);
  if (before > 0 && percent == percent_at(before)) return;
  const int64_t filled = percent * kBarWidth / 100;
  log::show_status(cat(label_.substr(0, kLabelWidth), " [", std::string(filled, '='),
                       std::string(kBarWidth - filled, ' '), "] ", percent, '%'));
}

}  // namespace stemloop
