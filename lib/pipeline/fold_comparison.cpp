#include "pipeline/fold_comparison.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "core/error.hpp"
#include "io/table.hpp"

namespace stemloop::pipeline {
namespace {

constexpr int kDecimals = 4;

struct Measure {
  const char* name;
  double TargetScores::* value;
  bool higher_is_better;
};

constexpr std::array kMeasures{Measure{"tm_score", &TargetScores::tm_score, true},
                               Measure{"lddt", &TargetScores::lddt, true},
                               Measure{"plddt_error", &TargetScores::plddt_error, false}};

std::string verdict(const std::vector<double>& changes,
                    const std::optional<report::Interval>& interval, bool higher_is_better) {
  if (std::ranges::count(changes, 0.0) == std::ssize(changes)) return "unchanged";
  if (!interval) return "too few clusters to tell";
  if (interval->low <= 0 && interval->high >= 0) return "no clear change";
  return (interval->low > 0) == higher_is_better ? "better" : "worse";
}

std::string row_of(const Measure& measure, const std::vector<ComparedTarget>& targets) {
  std::map<int, std::array<report::Mean, 2>> clusters;
  for (const ComparedTarget& target : targets) {
    clusters[target.cluster][0].add(target.before.*measure.value);
    clusters[target.cluster][1].add(target.after.*measure.value);
  }
  report::Mean before;
  report::Mean after;
  std::vector<double> changes;
  for (const auto& [cluster, means] : clusters) {
    before.add(means[0].value());
    after.add(means[1].value());
    changes.push_back(means[1].value() - means[0].value());
  }
  const std::optional<report::Interval> interval = report::interval_of_mean(changes);
  const auto cell = [](double value) { return io::fixed(value, kDecimals); };
  return io::tsv_row({measure.name, cat(clusters.size()), cell(before.value()), cell(after.value()),
                      cell(after.value() - before.value()), interval ? cell(interval->low) : "",
                      interval ? cell(interval->high) : "",
                      verdict(changes, interval, measure.higher_is_better)});
}

}  // namespace

std::string comparison_table(const std::vector<ComparedTarget>& targets) {
  std::string table = io::tsv_row(
      {"measure", "clusters", "before", "after", "change", "low_95", "high_95", "verdict"});
  for (const Measure& measure : kMeasures) table += row_of(measure, targets);
  return table;
}

std::string comparison_by_target(const std::vector<ComparedTarget>& targets) {
  std::vector<std::string> header{"name", "cluster"};
  for (const Measure& measure : kMeasures) {
    header.insert(header.end(), {cat(measure.name, "_before"), cat(measure.name, "_after")});
  }
  std::string table = io::tsv_row(header);
  for (const ComparedTarget& target : targets) {
    std::vector<std::string> cells{target.name, cat(target.cluster)};
    for (const Measure& measure : kMeasures) {
      cells.insert(cells.end(), {io::fixed(target.before.*measure.value, kDecimals),
                                 io::fixed(target.after.*measure.value, kDecimals)});
    }
    table += io::tsv_row(cells);
  }
  return table;
}

}  // namespace stemloop::pipeline
