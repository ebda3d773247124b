// The published Protenix models.
#pragma once

#include <vector>

#include "weights/fold_model.hpp"

namespace stemloop::weights {

// One for each set of shapes, with upstream's sampling defaults.
std::vector<FoldModel> protenix_models();

// The model that the tensors come closest to. Those that it never reads are removed.
FoldModel recognise_protenix(const std::string& path, io::TensorViews& tensors);

}  // namespace stemloop::weights
