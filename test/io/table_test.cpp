#include "io/table.hpp"

#include <gtest/gtest.h>

#include "support/errors.hpp"
#include "support/files.hpp"

namespace stemloop::io {
namespace {

using Rows = std::vector<std::vector<std::string>>;

Rows pairs_in(const std::string& text) {
  const test::Scratch scratch;
  Rows rows;
  for (const TableRow& row : read_table(scratch.write("t", text), {"model", "native"}, {"chain"})) {
    rows.push_back(row.cells);
  }
  return rows;
}

TEST(Table, ReadsWhatSpreadsheetsAndPeopleWrite) {
  const Rows expected{{"a,1.cif", "b.pdb", ""}, {"c.cif", "d \"e\".pdb", ""}};
  for (const char* text : {
           "model\tnative\na,1.cif\tb.pdb\nc.cif\td \"e\".pdb\n",
           "#model\tnative\na,1.cif\tb.pdb\nmodel\tnative\nc.cif\td \"e\".pdb",
           "Pairs, March\r\n\r\n NATIVE ;Model;\r\nb.pdb; a,1.cif;\r\n;;\r\nd \"e\".pdb;c.cif;\r\n",
           "note,\"model\",native\n\"two\nlines\",\"a,1.cif\",b.pdb\n,c.cif,\"d \"\"e\"\".pdb\"\n",
       }) {
    EXPECT_EQ(pairs_in(text), expected) << text;
  }
  EXPECT_EQ(pairs_in("model,native,chain\na,b,A\nc,d\n"), (Rows{{"a", "b", "A"}, {"c", "d", ""}}));
}

TEST(Table, RefusalsGiveTheLineAndTheCause) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"\n", "is empty"},
           {"model\treference\na\tb\n", "no column 'native'"},
           {"model,native,Model\na,b,c\n", "line 1: two columns are named 'model'"},
           {"model,native\na,b\n1,5,c\n", "line 3: 3 cells under 2 columns"},
           {"model\tnative\na b\n", "line 2: no cell for the column 'native'"},
           {"model,native\n\"a,b\nc,d\n", "line 2: a quote is never closed"}}) {
    EXPECT_TRUE(test::contains(test::error_from([&] { pairs_in(text); }), cause));
  }
}

TEST(Table, WrittenCellsStayTextAndNumbersStayNumbers) {
  EXPECT_EQ(tsv_row({"=1+1", "@x", "-a", "-1.5", "-", "a\tb\nc", "\"q"}),
            "'=1+1\t'@x\t'-a\t-1.5\t-\ta b c\t\"\"\"q\"\n");
  EXPECT_EQ(fixed(0.12345678, 4), "0.1235");
  EXPECT_EQ(fixed(-0.00001, 3), "0.000");
}

}  // namespace
}  // namespace stemloop::io
