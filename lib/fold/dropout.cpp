#include "fold/dropout.hpp"

namespace stemloop::fold {

Dropout::Dropout(double pair_rate, double msa_rate, Random random, at::Device device)
    : pair_rate_(pair_rate),
      msa_rate_(msa_rate),
      generator_(at::globalContext().defaultGenerator(device).clone()) {
  generator_.set_current_seed(random.bits());
}

Dropout Dropout::snapshot() const {
  Dropout copy = *this;
  if (generator_.defined()) copy.generator_ = generator_.clone();
  return copy;
}

Tensor Dropout::factor(const Tensor& stream, double rate) const {
  if (rate == 0) return {};
  return at::empty({stream.size(0), 1, stream.size(2), stream.size(3)}, stream.options())
      .bernoulli_(1 - rate, generator_)
      .div_(1 - rate);
}

}  // namespace stemloop::fold
