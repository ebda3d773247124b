#include "data/filter.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "mol/date.hpp"

namespace stemloop::data {
namespace {

std::string composition_objection(const Filter& filter, const std::string& letters) {
  for (const char letter : {'A', 'C', 'G', 'U', 'N'}) {
    const double limit = letter == 'N' ? filter.most_unknown : filter.most_of_one_base;
    const double share = static_cast<double>(std::ranges::count(letters, letter)) /
                         static_cast<double>(letters.size());
    if (share > limit) {
      return cat("more than ", 100 * limit, "% ", letter == 'N' ? "unknown" : "one base", ": ",
                 std::lround(100 * share), "% ", letter);
    }
  }
  return "";
}

std::string date_objection(const Filter& filter, const std::string& date) {
  if (filter.released_from.empty() && filter.released_until.empty()) return "";
  if (date.empty()) return "no release date is stated";
  if (date < filter.released_from) return cat("released before ", filter.released_from, ": ", date);
  if (filter.released_until.empty() || date <= filter.released_until) return "";
  return cat("released after ", filter.released_until, ": ", date);
}

}  // namespace

void Filter::validate() const {
  if (shortest < 0 || longest < 0 || most_chains < 0 || worst_resolution < 0) {
    throw UsageError("a limit on length, chains or resolution is negative; 0 means no limit");
  }
  if (longest > 0 && longest < shortest) {
    throw UsageError("the longest length, ", longest, ", is less than the shortest, ", shortest);
  }
  for (const double share : {most_of_one_base, most_unknown}) {
    if (share < 0 || share > 1) {
      throw UsageError("a share of the sequence is from 0 to 1, such as 0.8; found ", share);
    }
  }
  for (const std::string& date : {released_from, released_until}) {
    if (!date.empty() && !mol::is_date(date)) {
      throw UsageError("expected a release date as YYYY-MM-DD, found '", date, "'");
    }
  }
  if (!released_until.empty() && released_until < released_from) {
    throw UsageError("the release dates end, on ", released_until, ", before they start, on ",
                     released_from);
  }
}

std::string Filter::objection(const Entry& entry) const {
  const int length = entry.nucleotides();
  if (length < shortest) return cat("shorter than ", shortest, " nt: ", length);
  if (longest > 0 && length > longest) return cat("longer than ", longest, " nt: ", length);
  if (needs_resolution && entry.resolution == 0) return "no resolution is stated";
  if (worst_resolution > 0 && entry.resolution > static_cast<float>(worst_resolution)) {
    return cat("resolution worse than ", worst_resolution, " A: ", entry.resolution);
  }
  if (most_chains > 0 && entry.file_chains > most_chains) {
    return cat("more than ", most_chains, " chains in the file: ", entry.file_chains);
  }
  const std::string composition = composition_objection(*this, join(entry.sequences, ""));
  return composition.empty() ? date_objection(*this, entry.release_date) : composition;
}

}  // namespace stemloop::data
