// Stockholm in one pass, interleaved or not. Whether a row repeats another is known only after the
// last block, but rows that differ so far stay different. So once a block has shown max_depth
// distinct rows, the rows below can be forgotten, and rows that agree so far share their text.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "seq/alignment_rows.hpp"

namespace stemloop::seq {
namespace {

constexpr int64_t kNoPiece = -1;

// One block's letters, following those of an earlier piece.
struct Piece {
  int64_t previous = kNoPiece;
  std::string letters;
  bool operator==(const Piece&) const = default;
};

struct PieceHash {
  size_t operator()(const Piece& piece) const { return hash64(piece.letters) + piece.previous; }
};

struct Candidate {
  uint64_t name_hash = 0;
  int64_t last_piece = kNoPiece;
  std::vector<Insertion> insertions{};
};

class Blocks {
 public:
  Blocks(const Lines& lines, const AlignmentOptions& options)
      : lines_(&lines), options_(&options) {}

  void add(std::string_view name, std::string_view text) {
    if (query_name_.empty() || name == query_name_) start_block(name, text);
    check_symbols(text, *lines_, lines_->number(), name);
    if (text.size() != block_mask_.size()) {
      throw InputError(lines_->name(), "row ", name, " (line ", lines_->number(), ") has ",
                       text.size(), " columns, but the first row of its block has ",
                       block_mask_.size());
    }
    const size_t index = block_rows_++;
    if (std::ssize(block_pieces_) == options_->max_depth) return;
    if (blocks_ == 1) candidates_.push_back({hash64(name)});
    if (index >= candidates_.size() || candidates_[index].name_hash != hash64(name)) {
      throw InputError(lines_->name(), "row ", name, " (line ", lines_->number(),
                       ") is out of place; every block must list the same rows in the same order");
    }
    extend(candidates_[index], text);
    if (std::ssize(block_pieces_) == options_->max_depth) candidates_.resize(index + 1);
  }

  CompactAlignment finish() {
    if (blocks_ == 0) throw InputError(lines_->name(), "the alignment has no rows");
    end_block();
    DistinctRows rows(query_letters_, *lines_, *options_);
    for (const Candidate& candidate : candidates_) rows.add(assemble(candidate));
    return rows.finish(static_cast<int64_t>(rows_));
  }

 private:
  void start_block(std::string_view name, std::string_view text) {
    if (blocks_ > 0) end_block();
    ++blocks_;
    query_name_ = name;
    block_mask_ = column_mask(text);
    first_column_ = query_letters_.size();
    project(text, block_mask_, *options_, row_);
    query_letters_ += row_.letters;
  }

  void end_block() {
    if (blocks_ == 1) rows_ = block_rows_;
    if (block_rows_ != rows_) {
      throw InputError(lines_->name(), "the block that ends before line ", lines_->number(),
                       " has ", block_rows_, " rows, but the first has ", rows_,
                       "; every row must be in every block, and no other row may have the name ",
                       query_name_);
    }
    block_rows_ = 0;
    pieces_.resize(pieces_.size() + block_pieces_.size());
    for (const auto& [piece, number] : block_pieces_) pieces_[number] = piece;
    block_pieces_.clear();
  }

  void extend(Candidate& candidate, std::string_view text) {
    project(text, block_mask_, *options_, row_);
    std::vector<Insertion>& known = candidate.insertions;
    for (Insertion insertion : row_.insertions) {
      insertion.column += first_column_;
      if (!known.empty() &&
          known.back().column == insertion.column) {  // Begun in an earlier block.
        known.back().count = add_insertions(known.back().count, insertion.count);
      } else {
        known.push_back(insertion);
      }
    }
    const int64_t number = std::ssize(pieces_) + std::ssize(block_pieces_);
    candidate.last_piece =
        block_pieces_.try_emplace({candidate.last_piece, row_.letters}, number).first->second;
  }

  const Row& assemble(const Candidate& candidate) {
    row_.letters.resize(query_letters_.size());
    auto end = row_.letters.end();
    for (int64_t i = candidate.last_piece; i != kNoPiece; i = pieces_[i].previous) {
      end = std::ranges::copy_backward(pieces_[i].letters, end).out;
    }
    row_.insertions = candidate.insertions;
    return row_;
  }

  const Lines* lines_;
  const AlignmentOptions* options_;
  std::string query_name_, query_letters_, block_mask_;
  size_t blocks_ = 0, rows_ = 0, block_rows_ = 0, first_column_ = 0;
  std::vector<Candidate> candidates_;
  std::vector<Piece> pieces_;  // Of the finished blocks.
  std::unordered_map<Piece, int64_t, PieceHash> block_pieces_;
  Row row_;
};

}  // namespace

CompactAlignment parse_stockholm(Lines& lines, const AlignmentOptions& options) {
  Blocks blocks(lines, options);
  for (std::string_view line; lines.next(line);) {
    if (line == "//") return blocks.finish();
    if (line.front() == '#') continue;
    const std::string_view name = first_word(line);
    blocks.add(name, trim(line.substr(name.size())));
  }
  throw InputError(lines.name(), "the file ends at line ", lines.number(),
                   " without the closing \"//\", so it may be cut short");
}

}  // namespace stemloop::seq
