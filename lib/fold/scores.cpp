#include "fold/scores.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace stemloop::fold {
namespace {

constexpr int64_t kContactBins = 19;
constexpr float kClashDistance = 1.1F;  // Angstroms.
constexpr int kMostClashes = 100;

struct Range {
  int64_t begin = 0, end = 0;
  [[nodiscard]] int64_t size() const { return end - begin; }
  [[nodiscard]] Tensor of(const Tensor& x, int64_t axis = 0) const {
    return x.slice(axis, begin, end);
  }
};

struct ChainSpan {
  Range tokens, atoms;
  bool is_ligand = false;
  bool has_frame = false;
};

std::vector<ChainSpan> chain_spans(const mol::Complex& complex) {
  std::vector<ChainSpan> spans(complex.chains.size());
  for (int64_t i = 0; i < std::ssize(complex.tokens); ++i) {
    const mol::Token& token = complex.tokens[i];
    const int chain = complex.residues[token.residue].chain;
    ChainSpan& span = spans[chain];
    if (span.tokens.end == 0) span = {{i, i}, {token.first_atom, token.first_atom}};
    span.tokens.end = i + 1;
    span.atoms.end = token.first_atom + token.atom_count;
    span.is_ligand = complex.chains[chain].molecule == seq::Molecule::kLigand;
    span.has_frame |= token.has_frame;
  }
  return spans;
}

Tensor bin_centres(const Tensor& like, double range) {
  const int64_t bins = like.size(-1);
  return (at::arange(bins, like.options()) + 0.5) * (range / static_cast<double>(bins));
}

Tensor expectation(const Tensor& probabilities, double range) {
  return at::matmul(probabilities, bin_centres(probabilities, range));
}

// pTM and ipTM of blocks of the aligned-error distribution.
class PredictedTm {
 public:
  PredictedTm(const mol::Complex& complex, Tensor probabilities)
      : probabilities_(std::move(probabilities)) {
    std::vector<float> frames;
    frames.reserve(complex.tokens.size());
    for (const mol::Token& token : complex.tokens) frames.push_back(token.has_frame ? 1 : 0);
    has_frame_ = at::tensor(frames).to(probabilities_.device());
  }

  // Each pair's term for a complex of `size` tokens. Upstream uses the protein d0 for RNA too.
  [[nodiscard]] Tensor terms(Range rows, Range columns, int64_t size) const {
    const double d0 = 1.24 * std::cbrt(static_cast<double>(std::max<int64_t>(size, 19)) - 15) - 1.8;
    const Tensor weights = 1 / (1 + (bin_centres(probabilities_, kLargestError) / d0).square());
    return at::matmul(columns.of(rows.of(probabilities_), 1), weights);
  }

  // The best score among the rows that have a frame; 0 if none has.
  [[nodiscard]] float best(const Tensor& row_scores, Range rows) const {
    return (row_scores * rows.of(has_frame_)).max().item<float>();
  }

  [[nodiscard]] float between(Range rows, Range columns, int64_t size) const {
    return best(terms(rows, columns, size).mean(1), rows);
  }

 private:
  Tensor probabilities_, has_frame_;
};

void add_chain_iptm(const std::vector<ChainSpan>& chains, mol::Summary& summary) {
  const size_t n = chains.size();
  for (size_t chain = 0; chain < n; ++chain) {
    // A pair counts once for each of its two chains that has a frame.
    float sum = 0;
    float count = 0;
    for (size_t other = 0; other < n; ++other) {
      if (other == chain) continue;
      const float weight =
          (chains[chain].has_frame ? 1.F : 0.F) + (chains[other].has_frame ? 1.F : 0.F);
      sum += weight * summary.chain_pair_iptm[chain * n + other];
      count += weight;
    }
    summary.chain_iptm.push_back(count > 0 ? sum / count : 0);
  }
  // Upstream counts a chain of one token as a ligand.
  const auto like_ligand = [&](size_t i) {
    return chains[i].is_ligand || chains[i].tokens.size() == 1;
  };
  const std::vector<float>& own = summary.chain_iptm;
  summary.chain_pair_iptm_global.assign(n * n, 0);
  for (size_t i = 0; i < n; ++i) {
    for (size_t j = 0; j < n; ++j) {
      if (i == j) continue;
      float value = (own[i] + own[j]) / 2;
      if (like_ligand(j)) value = own[j];
      if (like_ligand(i)) value = own[i];
      summary.chain_pair_iptm_global[i * n + j] = value;
    }
  }
}

void add_tm_scores(const PredictedTm& tm, const std::vector<ChainSpan>& chains,
                   mol::Summary& summary) {
  const Range all{0, chains.back().tokens.end};
  const Tensor terms = tm.terms(all, all, all.size());
  summary.ptm = tm.best(terms.mean(1), all);
  const size_t n = chains.size();
  summary.chain_pair_iptm.assign(n * n, 0);
  for (size_t i = 0; i < n; ++i) {
    const Range own = chains[i].tokens;
    summary.chain_ptm.push_back(tm.between(own, own, own.size()));
    if (n == 1) break;
    const Tensor rows = own.of(terms);
    const Tensor outside = rows.slice(1, 0, own.begin).sum(1) + rows.slice(1, own.end).sum(1);
    summary.iptm = std::max(summary.iptm, tm.best(outside / (all.size() - own.size()), own));
    for (size_t j = 0; j < i; ++j) {
      const Range other = chains[j].tokens;
      const int64_t size = own.size() + other.size();
      summary.chain_pair_iptm[i * n + j] = summary.chain_pair_iptm[j * n + i] =
          std::max(tm.between(own, other, size), tm.between(other, own, size));
    }
  }
  add_chain_iptm(chains, summary);
}

void add_mean_scores(const Tensor& plddt, const Tensor& pde, const Tensor& contacts,
                     const std::vector<ChainSpan>& chains, mol::Summary& summary) {
  const Tensor weighted = pde * contacts;
  const auto gpde = [&](Range rows, Range columns) {
    return (columns.of(rows.of(weighted), 1).sum() /
            (columns.of(rows.of(contacts), 1).sum() + 1e-8))
        .item<float>();
  };
  const Range all{0, pde.size(0)};
  summary.plddt = 100 * plddt.mean().item<float>();
  summary.gpde = gpde(all, all);
  const size_t n = chains.size();
  summary.chain_pair_gpde.assign(n * n, 0);
  summary.chain_pair_plddt.assign(n * n, 0);
  for (size_t i = 0; i < n; ++i) {
    const ChainSpan& own = chains[i];
    summary.chain_gpde.push_back(gpde(own.tokens, own.tokens));
    summary.chain_plddt.push_back(own.atoms.of(plddt).mean().item<float>());
    for (size_t j = 0; j < i; ++j) {
      summary.chain_pair_gpde[i * n + j] = summary.chain_pair_gpde[j * n + i] =
          gpde(chains[j].tokens, own.tokens);
      summary.chain_pair_plddt[i * n + j] = summary.chain_pair_plddt[j * n + i] =
          at::cat({own.atoms.of(plddt), chains[j].atoms.of(plddt)}).mean().item<float>();
    }
  }
}

bool chains_clash(const std::vector<mol::Point>& x, Range first, Range second) {
  int64_t clashes = 0;
  for (int64_t i = first.begin; i < first.end; ++i) {
    for (int64_t j = second.begin; j < second.end; ++j) {
      const float dx = x[i][0] - x[j][0];
      const float dy = x[i][1] - x[j][1];
      const float dz = x[i][2] - x[j][2];
      clashes += dx * dx + dy * dy + dz * dz < kClashDistance * kClashDistance ? 1 : 0;
    }
  }
  return clashes > kMostClashes || 2 * clashes > std::min(first.size(), second.size());
}

bool has_clash(const std::vector<mol::Point>& x, const std::vector<ChainSpan>& chains) {
  for (size_t i = 0; i < chains.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      if (chains[i].is_ligand || chains[j].is_ligand) continue;
      if (chains_clash(x, chains[i].atoms, chains[j].atoms)) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<float> to_vector(const Tensor& values) {
  const Tensor flat = values.to(at::kCPU, at::kFloat).contiguous();
  return {flat.const_data_ptr<float>(), flat.const_data_ptr<float>() + flat.numel()};
}

Tensor contact_probabilities(const Tensor& distogram_logits) {
  return at::softmax(distogram_logits[0], -1).slice(-1, 0, kContactBins).sum(-1);
}

mol::Sample score_sample(const mol::Complex& complex, const Tensor& x,
                         const ConfidenceLogits& logits, const Tensor& contacts) {
  const Range atoms{0, std::ssize(complex.atoms)};
  const Tensor plddt = expectation(at::softmax(atoms.of(logits.plddt[0]), -1), 1).cpu();
  const Tensor pde = expectation(at::softmax(logits.pde[0], -1), kLargestError).cpu();
  const Tensor aligned_error = at::softmax(logits.pae[0], -1);

  mol::Sample sample;
  const std::vector<float> coordinates = to_vector(atoms.of(x[0][0]));
  sample.positions.resize(atoms.size());
  std::memcpy(sample.positions.data(), coordinates.data(), coordinates.size() * sizeof(float));
  sample.atom_plddt = to_vector(plddt);
  sample.pae = to_vector(expectation(aligned_error, kLargestError));
  sample.pde = to_vector(pde);

  const std::vector<ChainSpan> chains = chain_spans(complex);
  mol::Summary& summary = sample.summary;
  add_mean_scores(plddt, pde, contacts.cpu(), chains, summary);
  add_tm_scores(PredictedTm(complex, aligned_error), chains, summary);
  summary.has_clash = has_clash(sample.positions, chains);
  summary.ranking_score =
      0.8F * summary.iptm + 0.2F * summary.ptm - (summary.has_clash ? 100.F : 0.F);
  return sample;
}

}  // namespace stemloop::fold
