#include "mol/component.hpp"

#include <algorithm>

namespace stemloop::mol {

int Component::find(std::string_view atom_name) const {
  const auto found = std::ranges::find(atoms, atom_name, &ComponentAtom::name);
  return found == atoms.end() ? -1 : static_cast<int>(found - atoms.begin());
}

std::vector<int> Component::neighbours(int atom) const {
  std::vector<int> bonded;
  for (const ComponentBond& bond : bonds) {
    if (bond.atoms[0] == atom) bonded.push_back(bond.atoms[1]);
    if (bond.atoms[1] == atom) bonded.push_back(bond.atoms[0]);
  }
  return bonded;
}

std::vector<std::vector<int>> Component::leaving_groups(int atom) const {
  std::vector<std::vector<int>> groups;
  if (atoms[atom].leaving) return groups;
  for (const int root : neighbours(atom)) {
    if (!atoms[root].leaving) continue;
    std::vector<int>& group = groups.emplace_back(1, root);
    for (size_t i = 0; i < group.size(); ++i) {
      for (const int next : neighbours(group[i])) {
        if (atoms[next].leaving && std::ranges::count(group, next) == 0) group.push_back(next);
      }
    }
  }
  return groups;
}

}  // namespace stemloop::mol
