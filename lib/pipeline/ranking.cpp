#include "pipeline/ranking.hpp"

#include <algorithm>
#include <utility>

namespace stemloop::pipeline {

std::vector<Ranked> rank_samples(const mol::Complex& complex,
                                 const std::vector<mol::Prediction>& predictions,
                                 bool demote_broken) {
  std::vector<Ranked> ranking;
  for (size_t prediction = 0; prediction < predictions.size(); ++prediction) {
    const std::vector<mol::Sample>& samples = predictions[prediction].samples;
    for (size_t i = 0; i < samples.size(); ++i) {
      ranking.push_back({prediction, i, samples[i].summary.ranking_score,
                         mol::backbone_breaks(complex, samples[i].positions)});
    }
  }
  std::ranges::stable_sort(ranking, {}, [&](const Ranked& ranked) {
    return std::pair(demote_broken ? ranked.breaks.size() : 0, -ranked.score);
  });
  return ranking;
}

}  // namespace stemloop::pipeline
