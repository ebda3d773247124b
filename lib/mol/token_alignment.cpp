#include "mol/token_alignment.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <string>

#include "core/error.hpp"
#include "core/log.hpp"

namespace stemloop::mol {
namespace {

using seq::Alignment;
using seq::Molecule;

constexpr int64_t kMaxDepth = 16384;
constexpr int64_t kShortChain = 4;        // Generation 2 ignores alignments of chains up to this.
constexpr uint16_t kMaxInsertions = 127;  // Generation 2 stores the counts in signed bytes.
constexpr int64_t kGapRow = -1;

// One chain's columns: which row of its alignment fills each row of the result.
struct Block {
  Alignment query_only;
  const Alignment* given = nullptr;
  std::vector<int64_t> rows;
  int64_t padding = kGapRow;  // What fills the result below `rows`.
  bool from_tokens = false;   // There is no alignment: each token repeats its own type.

  [[nodiscard]] const Alignment& alignment() const { return given ? *given : query_only; }
};

std::span<const uint8_t> row_of(const Alignment& alignment, int64_t row) {
  return std::span(alignment.types).subspan(row * alignment.width(), alignment.width());
}

Block make_block(const Chain& chain, const Alignment* given) {
  Block block;
  block.from_tokens = chain.molecule == Molecule::kLigand;
  if (block.from_tokens) return block;
  if (given != nullptr && given->query.size() != chain.sequence.size()) {
    throw Error("the alignment of chain ", chain.id, " has ", given->width(), " columns, not ",
                chain.sequence.size());
  }
  block.given = given;
  block.query_only.query = chain.sequence;
  for (const char letter : chain.sequence) {
    block.query_only.types.push_back(seq::residue_type(chain.molecule, letter));
  }
  block.query_only.insertions.resize(chain.sequence.size());
  return block;
}

// Generation 1 aligns RNA and protein apart. Chains of a kind that has any alignment are padded
// with gaps; all others repeat their tokens' types.
void choose_old_rows(Block& block, bool kind_is_aligned) {
  if (!kind_is_aligned) block.from_tokens = true;
  if (block.from_tokens) return;
  for (int64_t row = 0; row < std::min(block.alignment().depth(), kMaxDepth); ++row) {
    block.rows.push_back(row);
  }
}

// Generation 2 starts with the query as a paired row. Where there are proteins to pair, it drops
// the rows that repeat that one. Only a protein's row can be all gaps.
void choose_new_rows(Block& block, const Chain& chain, bool pairing) {
  if (block.given != nullptr && block.given->width() <= kShortChain) {
    log::warn("chain ", chain.id, ": this model ignores the alignment of a chain of up to ",
              kShortChain, " residues");
    block.given = nullptr;
  }
  block.rows = {0};
  if (block.from_tokens) return;
  if (chain.molecule != Molecule::kProtein) block.padding = 0;
  const Alignment& alignment = block.alignment();
  for (int64_t row = 0; row < alignment.depth() && std::ssize(block.rows) < kMaxDepth; ++row) {
    if (!pairing || !std::ranges::equal(row_of(alignment, row), row_of(alignment, 0))) {
      block.rows.push_back(row);
    }
  }
}

// The old code's alignments number N after the four DNA bases.
uint8_t old_alignment_type(uint8_t type) {
  constexpr uint8_t kN = 25;
  constexpr uint8_t kDt = 29;
  if (type == kN) return kDt;
  return type > kN && type <= kDt ? type - 1 : type;
}

class Assembler {
 public:
  Assembler(const Complex& complex, int64_t depth, int generation, bool old_types)
      : complex_(complex), tokens_(std::ssize(complex.tokens)), generation_(generation) {
    for (uint8_t type = 0; type < seq::kResidueTypes; ++type) {
      types_[type] = old_types ? old_alignment_type(type) : type;
    }
    result_.depth = depth;
    result_.types.assign(depth * tokens_, seq::kGapType);
    result_.insertions.resize(depth * tokens_);
    result_.profile.resize(tokens_ * seq::kResidueTypes);
    result_.deletion_mean.resize(tokens_);
  }

  // Fills the columns of tokens [first, end), which belong to one chain.
  void add_chain(const Block& block, int64_t first, int64_t end) {
    if (block.from_tokens) {
      repeat_token_types(first, end);
      return;
    }
    std::vector<int64_t> columns;
    for (int64_t token = first; token < end; ++token) columns.push_back(residue(token).number - 1);
    copy_rows(block, first, columns);
    average_rows(block.alignment(), first, columns);
  }

  TokenAlignment finish() { return std::move(result_); }

 private:
  [[nodiscard]] const Residue& residue(int64_t token) const {
    return complex_.residues[complex_.tokens[token].residue];
  }

  void repeat_token_types(int64_t first, int64_t end) {
    for (int64_t token = first; token < end; ++token) {
      const uint8_t type = types_[residue(token).type];
      for (int64_t row = 0; row < result_.depth; ++row) {
        result_.types[(row * tokens_) + token] = type;
      }
      result_.profile[(token * seq::kResidueTypes) + type] = 1;
    }
  }

  void copy_rows(const Block& block, int64_t first, const std::vector<int64_t>& columns) {
    const Alignment& alignment = block.alignment();
    const uint16_t limit = generation_ > 1 ? kMaxInsertions : UINT16_MAX;
    for (int64_t row = 0; row < result_.depth; ++row) {
      const bool padded = row >= std::ssize(block.rows);
      const int64_t source = padded ? block.padding : block.rows[row];
      if (source == kGapRow) continue;
      std::span<const uint8_t> types = row_of(alignment, source);
      if (block.padding != kGapRow &&
          std::ranges::count(types, seq::kGapType) == alignment.width()) {
        types = row_of(alignment, 0);
      }
      const uint16_t* insertions = &alignment.insertions[source * alignment.width()];
      int64_t cell = (row * tokens_) + first;
      for (const int64_t column : columns) {
        result_.types[cell] = types_[types[column]];
        // The paired row and the padding come from the bare sequence.
        const bool bare = padded || (row == 0 && generation_ > 1);
        result_.insertions[cell++] = bare ? 0 : std::min(insertions[column], limit);
      }
    }
  }

  void average_rows(const Alignment& alignment, int64_t first,
                    const std::vector<int64_t>& columns) {
    std::vector<int64_t> counts(columns.size() * seq::kResidueTypes);
    std::vector<int64_t> inserted(columns.size());
    for (int64_t row = 0; row < alignment.depth(); ++row) {
      for (size_t index = 0; index < columns.size(); ++index) {
        const int64_t cell = (row * alignment.width()) + columns[index];
        ++counts[(index * seq::kResidueTypes) + types_[alignment.types[cell]]];
        inserted[index] += alignment.insertions[cell];
      }
    }
    const auto mean = [&](int64_t sum) {
      return static_cast<float>(static_cast<double>(sum) / static_cast<double>(alignment.depth()));
    };
    std::ranges::transform(counts, result_.profile.begin() + (first * seq::kResidueTypes), mean);
    std::ranges::transform(inserted, result_.deletion_mean.begin() + first, mean);
  }

  const Complex& complex_;
  int64_t tokens_;
  int generation_;
  std::array<uint8_t, seq::kResidueTypes> types_{};
  TokenAlignment result_;
};

}  // namespace

TokenAlignment align_tokens(const Complex& complex, const std::vector<const Alignment*>& by_entity,
                            int generation) {
  std::vector<Block> blocks;
  std::set<Molecule> aligned_kinds;
  std::set<std::string> proteins;
  for (const Chain& chain : complex.chains) {
    const bool listed = chain.entity < std::ssize(by_entity);
    blocks.push_back(make_block(chain, listed ? by_entity[chain.entity] : nullptr));
    if (blocks.back().given != nullptr) aligned_kinds.insert(chain.molecule);
    if (chain.molecule == Molecule::kProtein) proteins.insert(chain.sequence);
  }

  const bool pairing = proteins.size() > 1;
  int64_t depth = generation > 1 && !pairing ? 2 : 1;
  for (size_t index = 0; index < blocks.size(); ++index) {
    const Chain& chain = complex.chains[index];
    if (generation > 1) {
      choose_new_rows(blocks[index], chain, pairing);
    } else {
      choose_old_rows(blocks[index], aligned_kinds.contains(chain.molecule));
    }
    depth = std::max(depth, std::ssize(blocks[index].rows));
  }

  Assembler assembler(complex, depth, generation, generation == 1 && !aligned_kinds.empty());
  const auto chain_of = [&](int64_t token) {
    return complex.residues[complex.tokens[token].residue].chain;
  };
  for (int64_t first = 0, end = 0; first < std::ssize(complex.tokens); first = end) {
    while (end < std::ssize(complex.tokens) && chain_of(end) == chain_of(first)) ++end;
    assembler.add_chain(blocks[chain_of(first)], first, end);
  }
  return assembler.finish();
}

}  // namespace stemloop::mol
