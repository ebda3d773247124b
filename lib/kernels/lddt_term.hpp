#pragma once

#ifdef __CUDACC__
#define STEMLOOP_DEVICE __device__
#else
#define STEMLOOP_DEVICE
#endif

namespace stemloop::kernels {

// Beyond this error in angstroms every term is below 1e-15; capping keeps exp() finite.
constexpr float kLargestLddtError = 40;

// One pair's smooth lDDT, the mean of sigmoid(t - error) over t = 0.5, 1, 2 and 4, and its
// derivative. One exponential serves all four. Number is a float or a vector of them.
template <typename Number>
STEMLOOP_DEVICE inline void lddt_term(Number exp_error, Number& score, Number& slope) {
  const auto add = [&](float exp_minus_threshold) {
    const Number sigmoid = 1.F / (1.F + exp_error * exp_minus_threshold);
    score += 0.25F * sigmoid;
    slope -= 0.25F * sigmoid * (1.F - sigmoid);
  };
  score = slope = Number{};
  add(0.60653066F);
  add(0.36787944F);
  add(0.13533528F);
  add(0.01831564F);
}

}  // namespace stemloop::kernels
