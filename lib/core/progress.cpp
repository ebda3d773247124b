#include "core/progress.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/log.hpp"

namespace stemloop {
namespace {

void draw(const std::string& label, int64_t percent, const std::string& detail) {
  constexpr int64_t kBarWidth = 25;
  constexpr size_t kLabelWidth = 45;
  constexpr size_t kLineWidth = 79;  // The line must not wrap on 80 columns.
  const int64_t filled = percent * kBarWidth / 100;
  const std::string line = cat(label.substr(0, kLabelWidth), " [", std::string(filled, '='),
                               std::string(kBarWidth - filled, ' '), "] ", percent, '%', detail);
  log::show_status(line.substr(0, kLineWidth));
}

}  // namespace

Progress::Progress(std::string label, int64_t total)
    : label_(std::move(label)), total_(std::max<int64_t>(total, 1)) {
  advance(0);
}

Progress::~Progress() { log::show_status(""); }

void Progress::advance(int64_t amount) {
  const auto percent_at = [&](int64_t done) { return std::min(done, total_) * 100 / total_; };
  const int64_t before = done_.fetch_add(amount);
  const int64_t percent = percent_at(before + amount);
  if (before == 0 || percent != percent_at(before)) draw(label_, percent, "");
}

void Progress::show(double share, const std::string& detail) const {
  draw(label_, std::clamp<int64_t>(static_cast<int64_t>(100 * share), 0, 100), " " + detail);
}

std::string format_duration(double seconds) {
  constexpr int64_t kMinute = 60;
  constexpr int64_t kHour = 60 * kMinute;
  constexpr int64_t kDay = 24 * kHour;
  const int64_t whole = std::llround(std::max(seconds, 0.0));
  if (whole < kMinute) return cat(whole, " s");
  if (whole < kHour) return cat(whole / kMinute, " min ", whole % kMinute, " s");
  if (whole < kDay) return cat(whole / kHour, " h ", whole % kHour / kMinute, " min");
  return cat(whole / kDay, " d ", whole % kDay / kHour, " h");
}

}  // namespace stemloop
