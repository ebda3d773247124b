#include "fold/dropout.hpp"

namespace stemloop::fold {

Dropout::Dropout(double pair_rate, double msa_rate, Random random)
    : pair_rate_(pair_rate), msa_rate_(msa_rate), random_(random) {}

Tensor Dropout::factor(const Tensor& stream, double rate) const {
  if (rate == 0) return {};
  at::Generator generator = at::globalContext().defaultGenerator(stream.device()).clone();
  generator.set_current_seed(random_.bits());
  return at::empty({stream.size(0), 1, stream.size(2), stream.size(3)}, stream.options())
      .bernoulli_(1 - rate, generator)
      .div_(1 - rate);
}

}  // namespace stemloop::fold
