#include "pipeline/ranking.hpp"

#include <gtest/gtest.h>

#include "mol/dictionary.hpp"

namespace stemloop::pipeline {
namespace {

TEST(Ranking, PoolsSeedsByScoreAndPutsBrokenBackbonesLast) {
  const seq::Job job{.entities = {{.sequence = "GC", .chain_ids = {"A"}}}};
  const mol::Complex complex = mol::build_complex(job, mol::Dictionary(), 2);
  const auto sample = [&](float score, float link_length) {
    mol::Sample result;
    for (const mol::Atom& atom : complex.atoms) {
      result.positions.push_back({atom.token == 0 ? 0 : link_length, 0, 0});
    }
    result.summary.ranking_score = score;
    return result;
  };
  const std::vector<mol::Prediction> predictions{{{sample(0.2F, 1.6F), sample(0.9F, 5)}},
                                                 {{sample(0.5F, 1.6F), sample(0.2F, 1.6F)}}};
  const auto order = [&](bool demote_broken) {
    std::vector<size_t> drawn;
    for (const Ranked& ranked : rank_samples(complex, predictions, demote_broken)) {
      drawn.push_back((2 * ranked.prediction) + ranked.sample);
    }
    return drawn;
  };
  EXPECT_EQ(order(false), (std::vector<size_t>{1, 2, 0, 3}));
  EXPECT_EQ(order(true), (std::vector<size_t>{2, 0, 3, 1}));
}

}  // namespace
}  // namespace stemloop::pipeline
