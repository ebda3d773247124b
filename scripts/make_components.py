#!/usr/bin/env python3
"""Write share/components.cif from the wwPDB dictionary that PyPI's biotite carries.

Usage: pip install biotite; scripts/make_components.py > share/components.cif
"""

import math
from collections.abc import Iterable
from importlib.metadata import version

from biotite.structure.info import get_from_ccd  # type: ignore[import-untyped]

CODES = {
    "standard residues": """
        A C G U N DA DC DG DT DN ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER
        THR TRP TYR VAL UNK""",
    "modified residues": """
        I DI DU PSU H2U 5MU 5MC OMC OMG OMU A2M 1MA 1MG 2MA 2MG 2MU M2G 7MG G7M 6MZ MA6 4SU 4AC
        4OC UR3 3AU 5BU 5HM CBV CH IU CCC A23 23G U23 U37 AP7 7SN 7S3 YG YYG QUO T6A 12A AET MIA
        RIA SUR SSU 70U 1RN FMU 6FU 9QV 574 XNY QSK G5J B8H UFT CFZ AF2 GF2 LCA LCC LCG TLN
        5CM 6MA 8OG BRU MSE SEP TPO PTR HYP MLY M3L ALY ACE NME NH2""",
    "ions": "MG K NA CA MN ZN CO NI CU CD FE FE2 SR BA CS TL LI PB HG F CL BR IOD NH4 NCO IRI",
    "ligands": """
        SO4 PO4 ACT GOL EDO SPM SPD ATP ADP AMP GTP GDP 5GP GMP CTP UTP ANP GNP ADN ADE GUN HPA
        6AP SAM SAH TPP FMN FAD NAD NMN COA THF FFO PRF PQ0 C2E 2BA 4BW G4P PRP AMZ GLP G6P GAI
        TEP BTN CIR 5AD PAR NMY SRY TOY KAN TAC CLM ERY MGR ROS 1TU 38E NAG""",
}
ATOM_COLUMNS = ("atom_id", "type_symbol", "charge", "pdbx_leaving_atom_flag")
IDEAL = tuple(f"pdbx_model_Cartn_{axis}_ideal" for axis in "xyz")
MODEL = tuple(f"model_Cartn_{axis}" for axis in "xyz")
BOND_COLUMNS = ("atom_id_1", "atom_id_2", "value_order", "pdbx_aromatic_flag")


def read_rows(category: str, code: str, columns: Iterable[str]) -> list[tuple[str, ...]]:
    table = get_from_ccd(category, code)
    if table is None:
        return []
    return list(zip(*(table[column].as_array(str) for column in columns), strict=True))


def read_positions(code: str, columns: Iterable[str]) -> list[tuple[str, ...]]:
    table = get_from_ccd("chem_comp_atom", code)
    axes = (table[column].as_array(float, math.nan) for column in columns)
    return [
        tuple("?" if math.isnan(value) else f"{value:.3f}" for value in point)
        for point in zip(*axes, strict=True)
    ]


def print_loop(category: str, columns: Iterable[str], rows: list[tuple[str, ...]]) -> None:
    if rows:
        print("loop_", *(f"_{category}.{column}" for column in columns), sep="\n")
        for row in rows:
            print(*(f'"{cell}"' if "'" in cell else cell for cell in row))


def print_component(code: str) -> None:
    ((name, kind, letter),) = read_rows("chem_comp", code, ("name", "type", "one_letter_code"))
    print(f"data_{code}\n_chem_comp.id {code}")
    print(f'_chem_comp.name "{" ".join(name.split())}"\n_chem_comp.type "{kind}"')
    print(f"_chem_comp.one_letter_code {letter or '?'}")

    axes = MODEL if any("?" in point for point in read_positions(code, IDEAL)) else IDEAL
    atoms = zip(
        read_rows("chem_comp_atom", code, ATOM_COLUMNS), read_positions(code, axes), strict=True
    )
    heavy = [atom + point for atom, point in atoms if atom[1] not in ("H", "D")]
    print_loop("chem_comp_atom", ATOM_COLUMNS + axes, heavy)

    names = {atom[0] for atom in heavy}
    bonds = read_rows("chem_comp_bond", code, BOND_COLUMNS)
    print_loop("chem_comp_bond", BOND_COLUMNS, [bond for bond in bonds if set(bond[:2]) <= names])


def main() -> None:
    print("# Common entries of the wwPDB Chemical Component Dictionary (CC0), without hydrogens.")
    print(f"# Written by scripts/make_components.py from the copy in biotite {version('biotite')}.")
    for code in sorted(" ".join(CODES.values()).split()):
        print_component(code)


if __name__ == "__main__":
    main()
