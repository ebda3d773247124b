#include "mol/symmetry.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace stemloop::mol {
namespace {

constexpr int kNitrogen = 7, kOxygen = 8;
constexpr int kResonantBond = -1;  // Beside the values of BondOrder.

// Real molecules need a few steps for each atom of each symmetry; a pathological graph stops here.
constexpr int kMaxSearchSteps = 2'000'000;

using Edge = std::pair<int, int>;  // The neighbour and the kind of bond.
using Graph = std::vector<std::vector<Edge>>;

// Where an atom holds terminal O or N by both single and double bonds, those bonds are one kind.
Graph bond_graph(const Component& component) {
  Graph graph(component.atoms.size());
  for (const ComponentBond& bond : component.bonds) {
    graph[bond.atoms[0]].emplace_back(bond.atoms[1], static_cast<int>(bond.order));
    graph[bond.atoms[1]].emplace_back(bond.atoms[0], static_cast<int>(bond.order));
  }
  const auto is_terminal = [&](int atom) {
    const int element = component.atoms[atom].element;
    return graph[atom].size() == 1 && (element == kNitrogen || element == kOxygen);
  };
  for (std::vector<Edge>& edges : graph) {
    const auto holds = [&](BondOrder order) {
      return std::ranges::any_of(edges, [&](const Edge& edge) {
        return is_terminal(edge.first) && edge.second == static_cast<int>(order);
      });
    };
    if (!holds(BondOrder::kSingle) || !holds(BondOrder::kDouble)) continue;
    for (auto& [neighbour, kind] : edges) {
      if (is_terminal(neighbour)) kind = graph[neighbour][0].second = kResonantBond;
    }
  }
  return graph;
}

// Colour refinement: atoms of different colours can never trade places.
std::vector<int> atom_colours(const Component& component, const Graph& graph) {
  std::vector<int> colours;
  colours.reserve(graph.size());
  for (const ComponentAtom& atom : component.atoms) colours.push_back(atom.element);
  for (size_t known = 0;;) {
    std::map<std::pair<int, std::vector<Edge>>, int> palette;
    std::vector<int> refined(graph.size());
    for (size_t atom = 0; atom < graph.size(); ++atom) {
      std::vector<Edge> around = graph[atom];
      for (Edge& edge : around) edge.first = colours[edge.first];
      std::ranges::sort(around);
      refined[atom] = palette.try_emplace({colours[atom], around}, palette.size()).first->second;
    }
    colours = refined;
    if (palette.size() == known) return colours;
    known = palette.size();
  }
}

// Each atom follows a neighbour, so that the search meets a wrong choice early.
std::vector<int> breadth_first_order(const Graph& graph) {
  std::vector<int> order;
  std::vector<bool> seen(graph.size());
  const auto visit = [&](int atom) {
    if (!seen[atom]) order.push_back(atom);
    seen[atom] = true;
  };
  size_t next = 0;
  for (int root = 0; root < std::ssize(graph); ++root) {
    for (visit(root); next < order.size(); ++next) {
      for (const Edge& edge : graph[order[next]]) visit(edge.first);
    }
  }
  return order;
}

class AutomorphismSearch {
 public:
  explicit AutomorphismSearch(const Component& component)
      : graph_(bond_graph(component)),
        colours_(atom_colours(component, graph_)),
        order_(breadth_first_order(graph_)),
        image_(graph_.size(), -1),
        taken_(graph_.size()) {}

  std::vector<std::vector<int>> run() {
    extend(0);
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool keeps_bonds(int atom, int target) const {
    return std::ranges::all_of(graph_[atom], [&](const Edge& edge) {
      const Edge moved(image_[edge.first], edge.second);
      return moved.first < 0 || std::ranges::count(graph_[target], moved) > 0;
    });
  }

  void extend(size_t placed) {  // NOLINT(misc-no-recursion): as deep as the component has atoms.
    if (placed == order_.size()) {
      if (!std::ranges::is_sorted(image_)) found_.push_back(image_);
      return;
    }
    const int atom = order_[placed];
    for (int target = 0; target < std::ssize(graph_); ++target) {
      if (taken_[target] || colours_[target] != colours_[atom]) continue;
      if (found_.size() == kMaxSymmetries || ++steps_ > kMaxSearchSteps) return;
      if (!keeps_bonds(atom, target)) continue;
      image_[atom] = target;
      taken_[target] = true;
      extend(placed + 1);
      image_[atom] = -1;
      taken_[target] = false;
    }
  }

  Graph graph_;
  std::vector<int> colours_, order_, image_;
  std::vector<bool> taken_;
  std::vector<std::vector<int>> found_;
  int steps_ = 0;
};

}  // namespace

std::vector<std::vector<int>> find_symmetries(const Component& component) {
  std::vector<std::vector<int>> symmetries = AutomorphismSearch(component).run();
  std::ranges::sort(symmetries);
  return symmetries;
}

}  // namespace stemloop::mol
