#include "report.hpp"

#include <limits>

namespace stemloop::parity {
namespace {

double largest(const Tensor& x) { return x.numel() == 0 ? 0 : x.abs().max().item<double>(); }

// Axes of size one are ignored: the fixtures have no batch axis.
double worst_error(const Tensor& actual, const Tensor& expected) {
  if (!actual.defined() || actual.squeeze().sizes() != expected.squeeze().sizes()) {
    return std::numeric_limits<double>::infinity();
  }
  return largest(actual.detach().squeeze().to(at::kCPU, at::kDouble) -
                 expected.squeeze().to(at::kCPU, at::kDouble));
}

}  // namespace

void Report::relative(const std::string& name, const Tensor& actual, const Tensor& expected,
                      double tolerance) {
  const double error = worst_error(actual, expected);
  add(name, error == 0 ? 0 : error / largest(expected.to(at::kDouble)), tolerance);
}

void Report::absolute(const std::string& name, const Tensor& actual, const Tensor& expected,
                      double tolerance) {
  add(name, worst_error(actual, expected), tolerance);
}

void Report::exact(const std::string& name, const Tensor& actual, const Tensor& expected) {
  absolute(name, actual, expected, 0);
}

void Report::add(const std::string& name, double error, double tolerance) {
  rows_.push_back({name, error, tolerance});
}

void Report::note(const std::string& text) { notes_.push_back(text); }

std::vector<std::string> Report::misses() const {
  std::vector<std::string> names;
  for (const Row& row : rows_) {
    if (!row.passed()) names.push_back(row.name);
  }
  return names;
}

void Report::print(std::ostream& out) const {
  out.precision(2);
  out << "tensor\tworst_error\ttolerance\tresult\n";
  for (const Row& row : rows_) {
    out << row.name << '\t' << row.error << '\t' << row.tolerance << '\t'
        << (row.passed() ? "ok" : "MISS") << '\n';
  }
  for (const std::string& text : notes_) out << "# " << text << '\n';
  out << "# " << rows_.size() - misses().size() << " of " << rows_.size() << " within tolerance\n";
}

}  // namespace stemloop::parity
