// Protenix's loss terms (AF3 sections 3.7.1 and 4). Each returns one value per target: [batch].
// Coordinates are [batch, samples, atoms, 3].
#pragma once

#include "fold/features.hpp"
#include "fold/labels.hpp"

namespace stemloop::fold::losses {

Tensor mse(const Tensor& x, const Tensor& sigma, const Features& features, const Labels& labels);
Tensor bond(const Tensor& x, const Tensor& sigma, const Labels& labels);
Tensor smooth_lddt(const Tensor& x, const Features& features, const Labels& labels);
Tensor distogram(const Tensor& logits, const Features& features, const Labels& labels);

// These score the confidence head's logits for one sampled structure x.
Tensor plddt(const Tensor& logits, const Tensor& x, const Features& features, const Labels& labels);
Tensor pde(const Tensor& logits, const Tensor& x, const Features& features, const Labels& labels);
Tensor pae(const Tensor& logits, const Tensor& x, const Features& features, const Labels& labels);
Tensor resolved(const Tensor& logits, const Features& features, const Labels& labels);

}  // namespace stemloop::fold::losses
