#pragma once

#include <exception>
#include <string>

#include <gtest/gtest.h>

namespace stemloop::test {

// The message of what `action` throws, or "nothing was thrown".
template <typename Action>
std::string error_from(const Action& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

// For EXPECT_TRUE; a failure shows both texts.
inline testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no \"" << part << "\" in:\n" << text;
}

}  // namespace stemloop::test
