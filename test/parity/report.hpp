#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "ops/runtime.hpp"

namespace stemloop::parity {

// The worst error of each tensor against its tolerance. Another size, or a NaN, is a miss.
class Report {
 public:
  // max|actual - expected| as a fraction of max|expected|.
  void relative(const std::string& name, const Tensor& actual, const Tensor& expected,
                double tolerance);
  void absolute(const std::string& name, const Tensor& actual, const Tensor& expected,
                double tolerance);
  void exact(const std::string& name, const Tensor& actual, const Tensor& expected);
  void add(const std::string& name, double error, double tolerance);
  void note(const std::string& text);

  [[nodiscard]] size_t checks() const { return rows_.size(); }
  [[nodiscard]] std::vector<std::string> misses() const;
  void print(std::ostream& out) const;

 private:
  struct Row {
    std::string name;
    double error, tolerance;
    [[nodiscard]] bool passed() const { return error <= tolerance; }
  };
  std::vector<Row> rows_;
  std::vector<std::string> notes_;
};

}  // namespace stemloop::parity
