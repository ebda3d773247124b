#pragma once

#include "fold/pairformer.hpp"

namespace stemloop::fold {

// AF3 Algorithm 16 on the four empty templates that Protenix embeds when it is given none.
class TemplateModule {
 public:
  explicit TemplateModule(const Scope& scope);
  Tensor operator()(const Tensor& z, const Dropout& dropout) const;  // The update to z.

 private:
  NormedLinear embed_pairs_;
  Linear embed_template_;
  std::vector<PairBlock> blocks_;
  LayerNorm norm_;
  Linear output_;
};

}  // namespace stemloop::fold
