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

struct Insertion {
  uint32_t column = 0;
  uint16_t count = 0;
};

struct Candidate {
  uint64_t name_hash = 0;
  int64_t last_piece = kNoPiece;
  std::vector<Insertion> insertions{};
};

class Blocks {
 public:
  Blocks(const Lines& lines, const AlignmentOptions& options)
      : lines_(&lines), alphabet_(options), max_depth_(options.max_depth) {}

  void add(std::string_view name, std::string_view text) {
    if (query_name_.empty() || name == query_name_) start_block(name, text);
    alphabet_.check(text, *lines_, lines_->number(), name);
    if (text.size() != block_query_.size()) {
      throw InputError(lines_->name(), "row ", name, " (line ", lines_->number(), ") has ",
                       text.size(), " columns, but the first row of its block has ",
                       block_query_.size());
    }
    const size_t index = block_rows_++;
    if (std::ssize(block_pieces_) == max_depth_) return;
    if (blocks_ == 1) candidates_.push_back({hash64(name)});
    if (index >= candidates_.size() || candidates_[index].name_hash != hash64(name)) {
      throw InputError(lines_->name(), "row ", name, " (line ", lines_->number(),
                       ") is out of place; every block must list the same rows in the same order");
    }
    extend(candidates_[index], text);
    if (std::ssize(block_pieces_) == max_depth_) candidates_.resize(index + 1);
  }

  Alignment finish() {
    if (blocks_ == 0) throw InputError(lines_->name(), "the alignment has no rows");
    end_block();
    Alignment alignment = alphabet_.start(query_letters_, *lines_);
    alignment.rows_read = static_cast<int64_t>(rows_);
    // Pieces are numbered as they first appear, so a repeat has no higher number than its original.
    int64_t newest = kNoPiece;
    for (const Candidate& candidate : candidates_) {
      if (candidate.last_piece <= newest) continue;
      newest = candidate.last_piece;
      alphabet_.append(assemble(candidate), alignment);
    }
    return alignment;
  }

 private:
  void start_block(std::string_view name, std::string_view text) {
    if (blocks_ > 0) end_block();
    ++blocks_;
    query_name_ = name;
    block_query_ = text;
    first_column_ = query_letters_.size();
    alphabet_.project(text, text, row_);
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
    alphabet_.project(text, block_query_, row_);
    for (size_t i = 0; i < row_.insertions.size(); ++i) {
      if (row_.insertions[i] == 0) continue;
      candidate.insertions.push_back(
          {static_cast<uint32_t>(first_column_ + i), row_.insertions[i]});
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
    row_.insertions.assign(query_letters_.size() + 1, 0);
    for (const auto& [column, count] : candidate.insertions) {
      row_.insertions[column] = add_insertions(row_.insertions[column], count);
    }
    return row_;
  }

  const Lines* lines_;
  Alphabet alphabet_;
  int64_t max_depth_;
  std::string query_name_, query_letters_, block_query_;
  size_t blocks_ = 0, rows_ = 0, block_rows_ = 0, first_column_ = 0;
  std::vector<Candidate> candidates_;
  std::vector<Piece> pieces_;  // Of the finished blocks.
  std::unordered_map<Piece, int64_t, PieceHash> block_pieces_;
  Row row_;
};

}  // namespace

Alignment parse_stockholm(Lines& lines, const AlignmentOptions& options) {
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
