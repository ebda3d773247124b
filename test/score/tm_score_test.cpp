#include "score/tm_score.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "core/random.hpp"

namespace stemloop::score {
namespace {

using Points = std::vector<Point>;

Points random_walk(int length, Random& random) {
  Points points(length);
  for (int i = 1; i < length; ++i) {
    random.fill_normal(points[i]);
    for (int k = 0; k < 3; ++k) points[i][k] = points[i - 1][k] + 3 * points[i][k];
  }
  return points;
}

Points moved(const Points& points, const RigidMotion& motion) {
  Points result;
  for (const Point& p : points) {
    Point& q = result.emplace_back();
    for (size_t row = 0; row < 3; ++row) {
      const double* r = &motion.rotation[3 * row];
      q[row] =
          static_cast<float>(r[0] * p[0] + r[1] * p[1] + r[2] * p[2] + motion.translation[row]);
    }
  }
  return result;
}

RigidMotion random_motion(Random& random) {
  RigidMotion motion{.translation = {40, -250, 7}};
  std::ranges::copy(random.rotation(), motion.rotation.begin());
  return motion;
}

Points with_noise(Points points, float angstroms, Random& random) {
  for (Point& point : points) {
    for (float& value : point) value += angstroms * static_cast<float>(random.normal());
  }
  return points;
}

double score_by_definition(const Points& model, const Points& native, int length) {
  double sum = 0;
  for (size_t i = 0; i < model.size(); ++i) {
    const double distance = std::hypot(model[i][0] - native[i][0], model[i][1] - native[i][1],
                                       model[i][2] - native[i][2]);
    sum += 1 / (1 + std::pow(distance / rna_d0(length), 2));
  }
  return sum / length;
}

// Coordinates are single precision, about 2e-5 angstroms at these distances from the origin.
constexpr double kRounding = 1e-4;

TEST(Superposition, UndoesAnyRigidMotion) {
  Random random(1);
  std::vector<RigidMotion> motions{{},
                                   {.rotation = {1, 0, 0, 0, -1, 0, 0, 0, -1}},
                                   {.rotation = {-1, 0, 0, 0, 1, 0, 0, 0, -1}},
                                   {.rotation = {-1, 0, 0, 0, -1, 0, 0, 0, 1}}};
  for (int i = 0; i < 20; ++i) motions.push_back(random_motion(random));
  for (const RigidMotion& motion : motions) {
    for (const int length : {1, 3, 4, 50}) {
      const Points points = random_walk(length, random);
      EXPECT_LT(rmsd(points, moved(points, motion)), kRounding);
    }
  }
}

TEST(Superposition, TurnsPointsThatLieInALine) {
  Random random(2);
  const Points line{{0, 0, 0}, {1, 2, 2}, {3, 6, 6}, {4, 8, 8}};
  // The nudge that picks a spin tilts the line by about 1e-5 radians.
  for (int i = 0; i < 20; ++i) EXPECT_LT(rmsd(line, moved(line, random_motion(random))), 1e-3);
}

TEST(Superposition, NeverReflects) {
  // The best rotation leaves the shortest axis inverted: two of six points are 2 angstroms off.
  const Points points{{3, 0, 0}, {-3, 0, 0}, {0, 2, 0}, {0, -2, 0}, {0, 0, 1}, {0, 0, -1}};
  const Points mirrored = moved(points, {.rotation = {-1, 0, 0, 0, 1, 0, 0, 0, 1}});
  EXPECT_NEAR(rmsd(points, mirrored), std::sqrt(2 * 4 / 6.0), kRounding);
}

TEST(TmScore, IsWhatItsMotionGivesAndIgnoresTheStartingPose) {
  Random random(3);
  for (const int length : {4, 5, 31, 127, 128, 129, 300}) {
    SCOPED_TRACE(length);
    const Points native = random_walk(length, random);
    const Points model = with_noise(native, 2, random);
    const Points far = moved(model, random_motion(random));
    const TmFit fit = search_tm_score(far, native, length + 5);
    EXPECT_NEAR(fit.score, score_by_definition(moved(far, fit.motion), native, length + 5),
                kRounding);
    EXPECT_NEAR(fit.score, search_tm_score(model, native, length + 5).score, kRounding);
  }
}

TEST(TmScore, FindsTheLargerOfTwoRigidDomains) {
  Random random(4);
  const Points native = random_walk(100, random);
  Points model = native;
  for (int i = 0; i < 30; ++i) model[i][0] += 5000;
  EXPECT_NEAR(search_tm_score(moved(model, random_motion(random)), native, 100).score, 0.7,
              kRounding);
}

TEST(TmScore, EndsWhenNoPairIsClose) {
  Random random(5);
  const Points native = random_walk(40, random);
  EXPECT_LT(search_tm_score(with_noise(native, 1e5, random), native, 40).score, 0.03);
}

}  // namespace
}  // namespace stemloop::score
