#include "seq/fasta.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/error.hpp"
#include "seq/sequence.hpp"

namespace stemloop::seq {
namespace {

bool next_content(Lines& lines, std::string_view& line) {
  while (lines.next(line)) {
    if (line.front() != ';' && line.front() != '#') return true;
  }
  return false;
}

}  // namespace

FastaReader::FastaReader(Lines lines) : lines_(std::move(lines)) {
  std::string_view line;
  if (!next_content(lines_, line)) throw InputError(lines_.name(), "there are no sequences");
  if (line.front() != '>') {
    throw InputError(lines_.name(), "line ", lines_.number(), " starts with ",
                     quoted_symbol(line.front()),
                     "; FASTA needs a header such as \">name\" above each sequence");
  }
  lines_.put_back(line);
}

bool FastaReader::next(FastaRecord& record) {
  std::string_view line;
  if (!lines_.next(line)) return false;
  ++count_;
  record = {};
  record.name = first_word(line.substr(1));
  if (record.name.empty()) record.name = "record_" + std::to_string(count_);
  record.file_name = names_.claim(record.name);
  const std::string place =
      lines_.name() + ": record " + record.name + " (line " + std::to_string(lines_.number()) + ")";

  std::string text;
  while (next_content(lines_, line)) {
    if (line.front() == '>') {
      lines_.put_back(line);
      break;
    }
    if (std::ssize(text) > kMaxSequenceLength) continue;  // Refused below, without being held.
    std::ranges::copy_if(line, std::back_inserter(text),
                         [](char symbol) { return symbol != ' ' && symbol != '\t'; });
  }
  try {
    record.sequence = normalise_sequence(Molecule::kRna, text, place);
  } catch (const InputError& error) {
    record.fault = error.what();
  }
  return true;
}

std::vector<FastaRecord> read_fasta(const std::string& path) {
  std::vector<FastaRecord> records;
  FastaReader reader(path);
  for (FastaRecord record; reader.next(record);) {
    if (!record.fault.empty()) throw Error(record.fault);
    records.push_back(record);
  }
  return records;
}

}  // namespace stemloop::seq
