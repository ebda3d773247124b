#include "data/packed_alignment.hpp"

#include <algorithm>

namespace stemloop::data {
namespace {

constexpr unsigned kFirstType = 16;  // Nucleotides and the gap are among the last sixteen types.

}  // namespace

std::string pack_alignment(const seq::Alignment& alignment) {
  const size_t cells = alignment.types.size();
  std::vector<uint8_t> pairs((cells + 1) / 2);
  for (size_t cell = 0; cell < cells; ++cell) {
    pairs[cell / 2] |= (alignment.types[cell] % kFirstType) << (4 * (cell % 2));
  }
  Packer out;
  out.number(alignment.depth());
  out.text({reinterpret_cast<const char*>(pairs.data()), pairs.size()});
  out.number(cells - std::ranges::count(alignment.insertions, 0));
  for (size_t cell = 0, previous = 0; cell < cells; ++cell) {
    if (alignment.insertions[cell] == 0) continue;
    out.number(cell - std::exchange(previous, cell));
    out.number(std::min<uint16_t>(alignment.insertions[cell], INT16_MAX));
  }
  return out.take();
}

seq::Alignment unpack_alignment(Unpacker in, const std::string& query) {
  seq::Alignment alignment;
  alignment.query = query;
  alignment.rows_read = in.below();
  const size_t cells = alignment.rows_read * query.size();
  const std::string_view pairs = in.text();
  in.require(cells > 0 && pairs.size() == (cells + 1) / 2);
  alignment.types.resize(2 * pairs.size());
  auto type = alignment.types.begin();
  for (const char pair : pairs) {
    *type++ = kFirstType + (static_cast<uint8_t>(pair) % 16);
    *type++ = kFirstType + (static_cast<uint8_t>(pair) / 16);
  }
  alignment.types.resize(cells);
  alignment.insertions.resize(cells);
  size_t cell = 0;
  for (int left = in.count(); left > 0; --left) {
    cell += in.below(cells - cell);
    alignment.insertions[cell] = in.below(INT16_MAX + 1);
  }
  return alignment;
}

}  // namespace stemloop::data
