// Built once for each instruction set, with STEMLOOP_ISA naming it.
#include "kernels/simd/attention_gradient.hpp"
#include "kernels/simd/lddt.hpp"
#include "kernels/simd/product.hpp"
#include "kernels/simd/rows.hpp"
#include "kernels/simd/triangle.hpp"

namespace stemloop::kernels {

namespace isa = STEMLOOP_ISA;

extern const CpuKernels STEMLOOP_ISA_TABLE{
    .name = STEMLOOP_ISA_NAME,
    .lanes = isa::kLanes,
    .panel = isa::kPanel,
    .layer_norm = isa::norm<true>,
    .rms_norm = isa::norm<false>,
    .swiglu = isa::swiglu,
    .gate = isa::gate,
    .accumulate = isa::accumulate,
    .rectified_mean = isa::rectified_mean,
    .attention = isa::attention,
    .triangle_product = isa::triangle_product,
    .smooth_lddt = isa::smooth_lddt,
    .pack = isa::pack,
    .product = isa::product,
    .swiglu_gradient = isa::swiglu_gradient,
    .gate_gradient = isa::gate_gradient,
    .rectified_mean_gradient = isa::rectified_mean_gradient,
    .attention_gradient = isa::attention_gradient,
};

}  // namespace stemloop::kernels
