#include "seq/sequence.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "core/error.hpp"
#include "core/log.hpp"

namespace stemloop::seq {
namespace {

constexpr std::string_view kNucleotides = "ACGUTN";
constexpr std::string_view kAmbiguousNucleotides = "RYSWKMBDHVXI";  // IUPAC, X and inosine.
constexpr std::string_view kAminoAcids = "ARNDCQEGHILKMFPSTWYVX";

bool is_among(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

std::string_view remedy_for(char symbol) {
  if (is_among(symbol, "-.")) return "remove gaps and any structure line from a query";
  if (is_among(symbol, ":&/|+,")) return "give several chains in a job JSON file";
  if (is_among(symbol, "()[]<>{}")) return "remove any structure line or markup";
  return "a sequence may hold only letters";
}

std::string letters_of(std::string_view text, const std::string& place) {
  std::string letters;
  letters.reserve(text.size());
  for (const char symbol : text) {
    if (is_letter(symbol)) {
      letters += to_upper(symbol);
    } else if (!is_among(symbol, " \t\r\n")) {
      throw InputError(place, "position ", letters.size() + 1, " is ", quoted_symbol(symbol), "; ",
                       remedy_for(symbol));
    }
  }
  if (letters.empty()) throw InputError(place, "the sequence is empty");
  if (std::ssize(letters) > kMaxSequenceLength) {
    throw InputError(place, "the sequence is longer than the limit of ", kMaxSequenceLength);
  }
  return letters;
}

std::vector<size_t> positions_outside(std::string_view letters, std::string_view alphabet) {
  std::vector<size_t> positions;
  for (size_t i = letters.find_first_not_of(alphabet); i != std::string_view::npos;
       i = letters.find_first_not_of(alphabet, i + 1)) {
    positions.push_back(i);
  }
  return positions;
}

void mark_unknown(std::string& letters, const std::vector<size_t>& positions, char unknown,
                  const std::string& place) {
  if (positions.empty()) return;
  constexpr size_t kListed = 10;
  std::string list;
  for (size_t i = 0; i < std::min(positions.size(), kListed); ++i) {
    list += cat(i == 0 ? "" : ", ", letters[positions[i]], " at ", positions[i] + 1);
  }
  if (positions.size() > kListed) list += cat(" and ", positions.size() - kListed, " more");
  log::warn(place, ": reading ", list, " as ", unknown,
            " (unknown); a job JSON file can declare modified residues");
  for (const size_t position : positions) letters[position] = unknown;
}

void require_nucleotides(std::string_view letters, const std::vector<size_t>& unusual,
                         Molecule molecule, const std::string& place) {
  const auto foreign = std::ranges::find_if(
      unusual, [&](size_t i) { return !is_among(letters[i], kAmbiguousNucleotides); });
  const bool many = unusual.size() > 2 && unusual.size() * 3 > letters.size();
  if (many) {
    throw InputError(place, "this looks like a protein, not ", name_of(molecule), ": ",
                     unusual.size(), " of ", letters.size(),
                     " letters are not bases; declare a protein as such in a job JSON file");
  }
  if (foreign != unusual.end()) {
    throw InputError(place, "position ", *foreign + 1, " is ", letters[*foreign],
                     ", which is not a nucleotide; write N for an unknown one, or declare a "
                     "protein or a modified residue in a job JSON file");
  }
}

void respell(std::string& letters, Molecule molecule, const std::string& place) {
  const bool rna = molecule == Molecule::kRna;
  const char from = rna ? 'T' : 'U';
  const char to = rna ? 'U' : 'T';
  if (!is_among(from, letters)) return;
  std::ranges::replace(letters, from, to);
  static std::once_flag noted_rna;
  static std::once_flag noted_dna;
  std::call_once(rna ? noted_rna : noted_dna, [&] {
    log::note(place, ": reading ", from, " as ", to, ", here and in any later ", name_of(molecule));
  });
}

}  // namespace

std::string name_of(Molecule molecule) {
  switch (molecule) {
    case Molecule::kProtein:
      return "protein";
    case Molecule::kRna:
      return "RNA";
    case Molecule::kDna:
      return "DNA";
    case Molecule::kLigand:
      break;
  }
  return "ligand";
}

std::string normalise_sequence(Molecule molecule, std::string_view text, const std::string& place) {
  std::string letters = letters_of(text, place);
  if (molecule == Molecule::kProtein) {
    if (letters.size() > 4 && is_among('U', letters) &&
        positions_outside(letters, kNucleotides).empty()) {
      throw InputError(place, "this looks like RNA, not a protein");
    }
    mark_unknown(letters, positions_outside(letters, kAminoAcids), 'X', place);
    return letters;
  }
  const std::vector<size_t> unusual = positions_outside(letters, kNucleotides);
  require_nucleotides(letters, unusual, molecule, place);
  mark_unknown(letters, unusual, 'N', place);
  respell(letters, molecule, place);
  return letters;
}

std::string first_difference(std::string_view found, std::string_view expected) {
  const auto [ours, theirs] = std::ranges::mismatch(found, expected);
  std::string lengths = cat("length is ", found.size(), ", expected ", expected.size());
  if (ours == found.end() || theirs == expected.end()) return lengths;
  return cat("position ", ours - found.begin() + 1, " is ", *ours, ", expected ", *theirs,
             found.size() == expected.size() ? "" : ", and " + lengths);
}

std::string quoted_symbol(char symbol) {
  if (symbol >= ' ' && symbol <= '~') return cat('\'', symbol, '\'');
  return cat("byte 0x", std::hex, static_cast<int>(static_cast<unsigned char>(symbol)));
}

}  // namespace stemloop::seq
